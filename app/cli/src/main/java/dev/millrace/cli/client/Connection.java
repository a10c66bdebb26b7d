package dev.millrace.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.base.Reason;
import dev.millrace.outbound.auth.OwnCredentials;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.function.Function;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.awscore.defaultsmode.DefaultsMode;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.http.AbortableInputStream;
import software.amazon.awssdk.http.HttpExecuteRequest;
import software.amazon.awssdk.http.HttpExecuteResponse;
import software.amazon.awssdk.http.SdkHttpClient;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.http.apache5.ProxyConfiguration;
import software.amazon.awssdk.http.auth.aws.signer.AwsV4HttpSigner;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.kinesis.KinesisClient;

/**
 * A client of any Kinesis endpoint. It retries transient failures, and turns all others into readable messages.
 * Thread-safe.
 *
 * <p>If the endpoint has never answered, a failure is reported at once, because the address is probably wrong. An
 * endpoint that has answered before is given time to come back.
 */
public final class Connection implements AutoCloseable {
    private static final int MAX_PAGE_BYTES = 64 << 20;

    private final Settings settings;
    private final OwnCredentials own = new OwnCredentials(false);
    private final AwsCredentialsProvider credentials;
    private final SdkHttpClient http;
    private final KinesisClient kinesis;
    private volatile boolean answered;

    /**
     * Where to call, and how.
     *
     * @param caBundle the certificates to trust, or null for the JDK's
     * @param retryTimeout how long calls may go on failing
     */
    public record Settings(
            URI endpoint, String region, @Nullable Path caBundle, Duration retryTimeout) {}

    record Page(int status, String body) {}

    public Connection(Settings settings) {
        this.settings = settings;
        credentials = signingWith(own);
        http = Apache5HttpClient.builder()
                .tlsTrustManagersProvider(trust(settings.caBundle())::getTrustManagers)
                .proxyConfiguration(ProxyConfiguration.builder()
                        .useEnvironmentVariableValues(false)
                        .build())
                .connectionTimeout(Duration.ofSeconds(5))
                .socketTimeout(Duration.ofSeconds(20))
                .build();
        kinesis = KinesisClient.builder()
                .endpointOverride(settings.endpoint())
                .region(Region.of(settings.region()))
                .credentialsProvider(credentials)
                // The mode is fixed, because the environment may set it to "auto", which calls the instance metadata
                // service.
                .defaultsMode(DefaultsMode.LEGACY)
                .overrideConfiguration(calls -> calls.retryStrategy(AwsRetryStrategy.doNotRetry()))
                .httpClient(http)
                .build();
    }

    Settings settings() {
        return settings;
    }

    /**
     * Makes a call, with retries. A {@link ClientException} has the SDK's exception as its cause, unless the retries
     * timed out.
     */
    <T> T call(Function<KinesisClient, @Nullable T> call) {
        RetryPacer pacer = new RetryPacer(settings.retryTimeout());
        while (true) {
            try {
                T reply = call.apply(kinesis);
                if (reply == null) {
                    throw new ClientException(settings.endpoint() + " does not answer as Kinesis does");
                }
                answered = true;
                return reply;
            } catch (SdkException e) {
                if (!isPassing(e)) {
                    throw new ClientException(reasonOf(e), e);
                }
                pacer.pause(reasonOf(e));
            }
        }
    }

    /** Gets one of Millrace's own routes. Another service answers with some error. */
    Page get(String route) throws IOException {
        SdkHttpRequest request = AwsV4HttpSigner.create()
                .sign(signing -> signing.identity(credentials.resolveCredentials())
                        .request(SdkHttpRequest.builder()
                                .method(SdkHttpMethod.GET)
                                .uri(settings.endpoint().resolve("/_millrace/" + route))
                                .build())
                        .putProperty(AwsV4HttpSigner.SERVICE_SIGNING_NAME, "millrace")
                        .putProperty(AwsV4HttpSigner.REGION_NAME, settings.region()))
                .request();
        HttpExecuteResponse reply = http.prepareRequest(
                        HttpExecuteRequest.builder().request(request).build())
                .call();
        try (InputStream body = reply.responseBody().orElseGet(AbortableInputStream::createEmpty)) {
            return new Page(reply.httpResponse().statusCode(), new String(body.readNBytes(MAX_PAGE_BYTES), UTF_8));
        }
    }

    @Override
    public void close() {
        kinesis.close();
        http.close();
        own.close();
    }

    /**
     * A server without credentials accepts any key, so a dummy is the fallback. It is never used if the user has named
     * a source of credentials.
     */
    private static AwsCredentialsProvider signingWith(OwnCredentials own) {
        try {
            own.resolveCredentials();
            return own;
        } catch (SdkClientException e) {
            if (own.isNamedByEnvironment()) {
                own.close();
                throw new IllegalArgumentException(Reason.oneLine(String.valueOf(e.getMessage())), e);
            }
            return StaticCredentialsProvider.create(AwsBasicCredentials.create("anonymous", "anonymous"));
        }
    }

    private boolean isPassing(SdkException failure) {
        if (failure instanceof AwsServiceException error && codeOf(error) != null) {
            return error.isThrottlingException()
                    || error.statusCode() >= 500
                    || "KMSThrottlingException".equals(codeOf(error));
        }
        return answered && (!(failure instanceof AwsServiceException other) || other.statusCode() >= 500);
    }

    private String reasonOf(SdkException failure) {
        if (failure instanceof AwsServiceException error) {
            return codeOf(error) == null
                    ? settings.endpoint() + " does not answer as Kinesis does: its HTTP status is " + error.statusCode()
                    : Reason.oneLine(codeOf(error) + " from " + settings.endpoint() + " in " + settings.region() + ": "
                            + error.awsErrorDetails().errorMessage());
        }
        Throwable root = failure;
        while (root.getCause() != null) {
            root = root.getCause();
        }
        if (root instanceof GeneralSecurityException) {
            return "The certificate of " + settings.endpoint() + " is not trusted. Name it with --ca-bundle";
        }
        return "No answer as from Kinesis at " + settings.endpoint() + ": "
                + Reason.of(root).detail();
    }

    private static @Nullable String codeOf(AwsServiceException error) {
        return error.awsErrorDetails() == null ? null : error.awsErrorDetails().errorCode();
    }

    private static TrustManagerFactory trust(@Nullable Path bundle) {
        try {
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(bundle == null ? null : certificatesIn(bundle));
            return trust;
        } catch (IOException | GeneralSecurityException e) {
            throw new ClientException(
                    "Cannot read certificates from " + bundle + ": "
                            + Reason.of(e).detail(),
                    e);
        }
    }

    private static KeyStore certificatesIn(Path pem) throws IOException, GeneralSecurityException {
        KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
        store.load(null, null);
        try (InputStream in = Files.newInputStream(pem)) {
            for (Certificate certificate :
                    CertificateFactory.getInstance("X.509").generateCertificates(in)) {
                store.setCertificateEntry(Integer.toString(store.size()), certificate);
            }
        }
        return store;
    }
}
