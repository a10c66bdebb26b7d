package dev.millrace.wire.auth;

import static dev.millrace.wire.auth.Refusal.Kind.DENIED;
import static dev.millrace.wire.auth.Refusal.Kind.EXPIRED_TOKEN;
import static dev.millrace.wire.auth.Refusal.Kind.INCOMPLETE;
import static dev.millrace.wire.auth.Refusal.Kind.UNKNOWN_KEY;
import static dev.millrace.wire.auth.Refusal.Kind.WRONG_BODY;
import static dev.millrace.wire.auth.Refusal.Kind.WRONG_SIGNATURE;
import static dev.millrace.wire.auth.Refusal.Kind.WRONG_TIME;
import static dev.millrace.wire.auth.Refusal.Kind.WRONG_TOKEN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.millrace.base.Scope;
import dev.millrace.wire.Caller;
import dev.millrace.wire.http.Requests;
import io.netty.util.NetUtil;
import java.io.ByteArrayInputStream;
import java.net.InetAddress;
import java.net.URI;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.assertj.core.api.AbstractStringAssert;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.checksums.DefaultChecksumAlgorithm;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.http.auth.aws.signer.AwsV4HttpSigner;
import software.amazon.awssdk.http.auth.spi.signer.HttpSigner;
import software.amazon.awssdk.http.auth.spi.signer.SignRequest;
import software.amazon.awssdk.http.auth.spi.signer.SignedRequest;
import software.amazon.awssdk.identity.spi.AwsCredentialsIdentity;
import software.amazon.awssdk.identity.spi.AwsSessionCredentialsIdentity;

/** Requests are signed by the AWS SDK's own signer, and then changed on their way. */
class SignatureTest {
    private static final Instant NOW = Instant.parse("2030-06-15T12:00:00Z");
    private static final String ANN = "arn:aws:iam::111111111111:user/ann";
    private static final AuthScheme KINESIS = new AuthScheme(ErrorDialect.JSON, "kinesis");
    private static final AuthScheme S3 = new AuthScheme(ErrorDialect.S3, "s3");
    private static final AuthScheme OWN = new AuthScheme(ErrorDialect.HTTP, "millrace");

    private final Callers callers = new Callers(InstantSource.fixed(NOW));
    private final Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private Credential known = new Credential("key", "secret", null, null, ANN);
    private AwsCredentialsIdentity identity = AwsCredentialsIdentity.create("key", "secret");
    private InetAddress source = InetAddress.getLoopbackAddress();
    private AuthScheme authScheme = KINESIS;
    private String uri = "/";
    private byte[] body = "{\"StreamName\": \"orders\"}".getBytes(UTF_8);

    @ParameterizedTest
    @ValueSource(strings = {"/", "/a%20b/%C3%A9%2F%2B~*/c", "/tags/arn:aws:x?b=2&a=%20%2B&b=1&empty=&bare"})
    void aSignatureNamesItsPrincipalAndRegion(String path) {
        for (AuthScheme each : List.of(KINESIS, S3)) {
            authScheme = each;
            uri = each.equals(S3) ? path.replace("%2F", "").replace("*", "%2A").replace(":", "%3A") : path;
            sign(request -> {});

            assertThat(identify())
                    .isEqualTo(new Caller(new Scope("111111111111", "eu-west-1"), ANN, "key", source, false));
        }
    }

    @Test
    void whatIsChangedAfterSigningIsRefused() {
        List<Runnable> changes = List.of(
                () -> body[3] ^= 1,
                () -> uri = "/other",
                () -> uri = "/?a=1",
                () -> headers.put("Host", "elsewhere"),
                () -> headers.put("X-Amz-Target", "Kinesis_20131202.DeleteStream"),
                () -> headers.put("X-Amz-Date", "20300615T120001Z"),
                () -> headers.computeIfPresent(
                        "Authorization", (name, value) -> value.replace("eu-west-1", "eu-west-2")));
        for (Runnable change : changes) {
            sign(request -> {});
            assertThat(identify().arn()).isEqualTo(ANN);

            change.run();

            assertRefused(WRONG_SIGNATURE);
        }
    }

    @Test
    void aSecretThatWasReplacedSignsNoMore() {
        sign(request -> {});
        assertThat(identify().arn()).isEqualTo(ANN);

        known = new Credential("key", "newer", null, null, ANN);
        assertRefused(WRONG_SIGNATURE);
        known = new Credential("another", "secret", null, null, ANN);
        assertRefused(UNKNOWN_KEY);
    }

    @Test
    void aSignatureForAnotherServiceIsRefused() {
        sign(request -> request.putProperty(AwsV4HttpSigner.SERVICE_SIGNING_NAME, "firehose"));

        assertRefused(WRONG_SIGNATURE).contains("scoped to correct service: 'kinesis'");
    }

    @Test
    void onlyS3LetsTheBodyGoUnsigned() {
        Consumer<SignRequest.Builder<AwsCredentialsIdentity>> unsigned =
                request -> request.putProperty(AwsV4HttpSigner.PAYLOAD_SIGNING_ENABLED, false);
        sign(unsigned);
        assertRefused(WRONG_SIGNATURE);

        authScheme = S3;
        sign(unsigned);
        assertThat(identify().arn()).isEqualTo(ANN);
        sign(request -> {});
        body[0] ^= 1;
        assertRefused(WRONG_BODY);
    }

    @Test
    void aHeaderThatChangesWhatAnUploadDoesMustBeSigned() {
        authScheme = S3;
        sign(request -> {});

        headers.put("x-amz-copy-source", "other/object");

        assertRefused(INCOMPLETE).contains("x-amz-copy-source");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void eachChunkOfAnUploadAndItsTrailerAreChecked(boolean withTrailer) {
        authScheme = S3;
        body = "x".repeat(300_000).getBytes(UTF_8);
        sign(request -> request.putProperty(AwsV4HttpSigner.CHUNK_ENCODING_ENABLED, true)
                .putProperty(AwsV4HttpSigner.CHECKSUM_ALGORITHM, withTrailer ? DefaultChecksumAlgorithm.CRC32 : null));
        assertThat(identify().arn()).isEqualTo(ANN);
        String sent = new String(body, UTF_8);

        body[200_000] ^= 1;
        assertRefused(WRONG_SIGNATURE);
        body = (withTrailer ? sent.replace("crc32:", "crc32:A") : sent.substring(sent.indexOf("x\r\n") + 3))
                .getBytes(UTF_8);
        assertRefused(WRONG_SIGNATURE);
    }

    @ParameterizedTest
    @CsvSource({"kinesis, 300", "s3, 900"})
    void clocksMayDifferByAsMuchAsOnAws(String service, int seconds) {
        authScheme = service.equals("s3") ? S3 : KINESIS;
        for (int direction : List.of(-1, 1)) {
            sign(at(direction * seconds));
            assertThat(identify().arn()).isEqualTo(ANN);
            sign(at(direction * (seconds + 1)));
            assertRefused(WRONG_TIME).startsWith(direction < 0 ? "Signature expired" : "Signature not yet current");
        }
    }

    @Test
    void aPresignedUrlHoldsUntilItExpires() {
        authScheme = S3;
        Consumer<SignRequest.Builder<AwsCredentialsIdentity>> forAnHour =
                request -> request.putProperty(AwsV4HttpSigner.AUTH_LOCATION, AwsV4HttpSigner.AuthLocation.QUERY_STRING)
                        .putProperty(AwsV4HttpSigner.PAYLOAD_SIGNING_ENABLED, false)
                        .putProperty(AwsV4HttpSigner.EXPIRATION_DURATION, Duration.ofHours(1));

        sign(forAnHour.andThen(at(-3600)));
        assertThat(identify().arn()).isEqualTo(ANN);
        uri = "/";
        sign(forAnHour.andThen(at(-3601)));
        assertRefused(DENIED).isEqualTo("Request has expired");
        uri = uri.replace("Expires=3600", "Expires=7200");
        assertRefused(WRONG_SIGNATURE);
    }

    @Test
    void aSessionNeedsItsOwnTokenAndEnds() {
        known = new Credential("key", "secret", "token", NOW.plusSeconds(1), ANN);
        sign(request -> {});
        assertRefused(WRONG_TOKEN);
        identity = AwsSessionCredentialsIdentity.create("key", "secret", "other");
        sign(request -> {});
        assertRefused(WRONG_TOKEN);

        identity = AwsSessionCredentialsIdentity.create("key", "secret", "token");
        sign(request -> {});
        assertThat(identify().arn()).isEqualTo(ANN);
        known = new Credential("key", "secret", "token", NOW, ANN);
        assertRefused(EXPIRED_TOKEN);
    }

    @Test
    void basicIsTakenOnlyWhereClientsCannotSignAndNoNetworkCanReadIt() {
        logIn("key:secret");
        assertRefused(INCOMPLETE);

        authScheme = OWN;
        assertThat(identify().arn()).isEqualTo(ANN);
        for (String wrong : List.of("key:secre", "key", "other:secret")) {
            logIn(wrong);
            assertRefused(WRONG_SIGNATURE);
        }
        logIn("key:secret");
        source = NetUtil.createInetAddressFromIpAddressString("192.0.2.1");
        assertRefused(DENIED).contains("only over TLS or on loopback");
    }

    private void logIn(String login) {
        headers.put("Authorization", "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8)));
    }

    private static Consumer<SignRequest.Builder<AwsCredentialsIdentity>> at(int secondsFromNow) {
        return request -> request.putProperty(
                HttpSigner.SIGNING_CLOCK, Clock.fixed(NOW.plusSeconds(secondsFromNow), ZoneOffset.UTC));
    }

    private void sign(Consumer<SignRequest.Builder<AwsCredentialsIdentity>> changes) {
        byte[] payload = body;
        SignRequest.Builder<AwsCredentialsIdentity> request = SignRequest.builder(identity)
                .request(SdkHttpRequest.builder()
                        .method(SdkHttpMethod.POST)
                        .uri(URI.create("https://127.0.0.1:4567" + uri))
                        .putHeader("Content-Length", Integer.toString(payload.length))
                        .putHeader("X-Amz-Target", "Kinesis_20131202.DescribeStream")
                        .putHeader("X-Amz-Meta-Note", " several   spaces ")
                        .build())
                .payload(() -> new ByteArrayInputStream(payload))
                .putProperty(
                        AwsV4HttpSigner.SERVICE_SIGNING_NAME,
                        authScheme.signingNames().get(0))
                .putProperty(AwsV4HttpSigner.DOUBLE_URL_ENCODE, !authScheme.equals(S3))
                .putProperty(AwsV4HttpSigner.REGION_NAME, "eu-west-1");
        at(0).andThen(changes).accept(request);
        SignedRequest signed = AwsV4HttpSigner.create().sign(request.build());
        headers.clear();
        signed.request()
                .forEachHeader((name, values) -> headers.put(name, values.get(0).strip()));
        uri = signed.request().encodedPath()
                + signed.request()
                        .encodedQueryParameters()
                        .map(query -> "?" + query)
                        .orElse("");
        body = SdkBytes.fromInputStream(signed.payload().orElseThrow().newStream())
                .asByteArray();
    }

    private Caller identify() {
        return callers.verified(
                Requests.from(source, uri, headers, body),
                authScheme,
                id -> Optional.of(known).filter(found -> found.accessKeyId().equals(id)));
    }

    private AbstractStringAssert<?> assertRefused(Refusal.Kind kind) {
        Refusal refusal = catchThrowableOfType(Refusal.class, this::identify);
        assertThat(refusal).isNotNull().extracting(Refusal::kind).isEqualTo(kind);
        return assertThat(refusal.getMessage());
    }
}
