package dev.millrace.outbound.endpoints;

import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.millrace.base.DestinationException;
import dev.millrace.base.Reason;
import dev.millrace.base.json.Jackson;
import dev.millrace.outbound.auth.Signer;
import dev.millrace.outbound.http.HttpCall;
import dev.millrace.outbound.http.HttpReply;
import dev.millrace.outbound.http.OutboundClient;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Looks up secrets in the configuration file, and then in Secrets Manager. No error message quotes a value. */
public final class Secrets {
    // A rotated secret takes effect within this time.
    private static final Duration CACHE_TTL = Duration.ofMinutes(1);
    private static final Duration TIMEOUT = Duration.ofSeconds(30);
    private static final int MAX_REPLY_BYTES = 256 << 10;

    private final RemoteSettings settings;
    private final DefaultAccounts defaultAccounts;
    private final OutboundClient client;
    private final Signer signer;
    // Null without a Secrets Manager, so that other servers do not load Caffeine as they start.
    private final @Nullable Cache<String, Map<String, String>> cache;

    public Secrets(
            RemoteSettings settings,
            DefaultAccounts defaultAccounts,
            OutboundClient client,
            Signer signer,
            InstantSource clock) {
        this.settings = settings;
        this.defaultAccounts = defaultAccounts;
        this.client = client;
        this.signer = signer;
        this.cache = settings.secretsEndpoint() == null
                ? null
                : Caffeine.newBuilder()
                        .ticker(() -> TimeUnit.MILLISECONDS.toNanos(clock.millis()))
                        .executor(Runnable::run)
                        .expireAfterWrite(CACHE_TTL)
                        .build();
    }

    /** Returns a message for the caller if the secret is not in the file, and no Secrets Manager is configured. */
    public Optional<String> validate(String arn) {
        return listed(arn).isPresent() || settings.secretsEndpoint() != null
                ? Optional.empty()
                : Optional.of("The secret " + arn
                        + " is not configured. Give it in the server's configuration file, as in secrets: {"
                        + (isOfDefaultAccount(arn) ? nameOf(arn) : "\"" + arn + "\"")
                        + ": {KEY: VALUE}}, or start the server with --secrets-endpoint");
    }

    /** Returns the keys and values of a secret. It may block. */
    public Map<String, String> get(String arn) throws IOException {
        Map<String, String> listed = listed(arn).orElse(null);
        if (listed != null) {
            return listed;
        }
        URI endpoint = settings.secretsEndpoint();
        if (endpoint == null || cache == null) {
            throw new DestinationException(validate(arn).orElseThrow());
        }
        // The cache does not load the secret itself, because other threads would wait for a slow call.
        Map<String, String> values = cache.getIfPresent(arn);
        if (values == null) {
            values = fetch(arn, endpoint);
            cache.put(arn, values);
        }
        return values;
    }

    /** AWS adds a hyphen and six characters to the name in an ARN, so the name is also tried without them. */
    private Optional<Map<String, String>> listed(String arn) {
        Stream<String> names = isOfDefaultAccount(arn)
                ? Stream.of(arn, nameOf(arn), nameOf(arn).replaceFirst("-[A-Za-z0-9]{6}$", ""))
                : Stream.of(arn);
        return names.flatMap(name -> Stream.ofNullable(settings.secrets().get(name)))
                .findFirst();
    }

    private Map<String, String> fetch(String arn, URI endpoint) throws IOException {
        HttpCall call = new HttpCall(
                "POST",
                endpoint,
                Map.of("Content-Type", "application/x-amz-json-1.1", "X-Amz-Target", "secretsmanager.GetSecretValue"),
                HttpCall.Body.of(Jackson.mapper().writeValueAsBytes(Map.of("SecretId", arn))),
                TIMEOUT,
                MAX_REPLY_BYTES);
        HttpReply reply = client.send(signer.sign(call, "secretsmanager", arn.split(":", 6)[3]));
        if (!reply.isSuccess()) {
            throw new DestinationException(
                    Reason.of("Cannot get the secret " + arn).then(reply.reason("Secrets Manager")));
        }
        try {
            String secret =
                    Jackson.mapper().readTree(reply.body()).path("SecretString").asText();
            JsonNode members = Jackson.mapper().readTree(secret);
            return members.propertyStream()
                    .collect(
                            toMap(Map.Entry::getKey, member -> member.getValue().asText()));
        } catch (JsonProcessingException e) {
            // The parser's message would quote the secret.
            throw new DestinationException("The secret " + arn + " is not a JSON object");
        }
    }

    private boolean isOfDefaultAccount(String arn) {
        return defaultAccounts.include(arn.split(":", 6)[4]);
    }

    private static String nameOf(String arn) {
        return arn.substring(arn.indexOf(":secret:") + ":secret:".length());
    }
}
