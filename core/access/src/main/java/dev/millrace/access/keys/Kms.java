package dev.millrace.access.keys;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.base.json.Jackson;
import dev.millrace.outbound.http.HttpCall;
import dev.millrace.outbound.http.HttpReply;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Base64;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;

/** The master keys of a KMS endpoint, which the server calls with its own credentials. */
public final class Kms implements KeyService {
    // Short, because a read thread waits for KMS, and other streams need the read threads.
    private static final Duration TIMEOUT = Duration.ofSeconds(5);
    private static final long FAILURE_LIFE_MILLIS = 2000;
    private static final int MAX_REPLY_BYTES = 64 << 10;

    private final URI endpoint;
    private final Sender sender;
    private final InstantSource clock;
    private final Executor threads;
    private final Map<KeyName, Described> described = new ConcurrentHashMap<>();

    /** Signs a call for a region, and sends it. */
    public interface Sender {
        HttpReply send(HttpCall call, String region) throws IOException;
    }

    private record Described(CompletableFuture<MasterKey> key, long askedMillis) {
        boolean holdsAt(long nowMillis) {
            return !key.isDone()
                    || nowMillis - askedMillis
                            < (key.isCompletedExceptionally() ? FAILURE_LIFE_MILLIS : Keys.TRUST_MILLIS);
        }
    }

    /** Tasks may block on {@code threads}. */
    public Kms(URI endpoint, Sender sender, InstantSource clock, Executor threads) {
        this.endpoint = endpoint;
        this.sender = sender;
        this.clock = clock;
        this.threads = threads;
    }

    @Override
    public CompletableFuture<MasterKey> find(KeyName name) {
        long now = clock.millis();
        return described
                .compute(
                        name,
                        (same, known) -> known != null && known.holdsAt(now)
                                ? known
                                : new Described(CompletableFuture.supplyAsync(() -> describe(name), threads), now))
                .key();
    }

    @Override
    public MasterKey admit(KeyName name) {
        MasterKey key = describe(name);
        described.remove(name);
        return key;
    }

    @Override
    public Generated generate(MasterKey key, KeyContext context) {
        JsonNode reply = call(
                "GenerateDataKey", key.name(), Map.of("KeySpec", "AES_256", "EncryptionContext", context.forKms()));
        return new Generated(
                secretIn(reply),
                Base64.getDecoder().decode(reply.path("CiphertextBlob").asText()));
    }

    @Override
    public byte[] unwrap(MasterKey key, KeyContext context, byte[] wrapped) {
        return secretIn(
                call("Decrypt", key.name(), Map.of("CiphertextBlob", wrapped, "EncryptionContext", context.forKms())));
    }

    void sweep() {
        long now = clock.millis();
        described.values().removeIf(known -> !known.holdsAt(now));
    }

    private MasterKey describe(KeyName name) {
        JsonNode key = call("DescribeKey", name, Map.of()).path("KeyMetadata");
        String arn = key.path("Arn").asText();
        String state = key.path("KeyState").asText();
        if (state.equals("Disabled")) {
            throw KeyException.disabled(arn);
        }
        if (!state.equals("Enabled")) {
            throw new KeyException(KeyException.Kind.INVALID_STATE, arn + " is in the state " + state + ".");
        }
        if (!key.path("KeySpec").asText("SYMMETRIC_DEFAULT").equals("SYMMETRIC_DEFAULT")
                || key.path("KeyManager").asText().equals("AWS")) {
            throw new KeyException(KeyException.Kind.INVALID_STATE, arn + " is not a symmetric, customer managed key.");
        }
        return new MasterKey(new KeyName(name.scope(), arn), MasterKey.Home.KMS);
    }

    private JsonNode call(String operation, KeyName key, Map<String, Object> members) {
        ObjectMapper json = Jackson.mapper();
        try {
            byte[] body =
                    json.writeValueAsBytes(json.<ObjectNode>valueToTree(members).put("KeyId", key.text()));
            HttpReply reply = sender.send(
                    new HttpCall(
                            "POST",
                            endpoint,
                            Map.of(
                                    "Content-Type",
                                    "application/x-amz-json-1.1",
                                    "X-Amz-Target",
                                    "TrentService." + operation),
                            HttpCall.Body.of(body),
                            TIMEOUT,
                            MAX_REPLY_BYTES),
                    key.scope().region());
            JsonNode answer = json.readTree(reply.body());
            if (!reply.isSuccess()) {
                throw failureOf(
                        answer.path("__type").asText().replaceFirst(".*#", ""),
                        key,
                        operation + " at the KMS endpoint failed: " + reply.excerpt());
            }
            return answer;
        } catch (JacksonException e) {
            // The parser's message is dropped, because it could quote a key.
            throw new KeyException(KeyException.Kind.UNAVAILABLE, "The KMS endpoint did not answer in JSON.");
        } catch (IOException e) {
            throw new KeyException(KeyException.Kind.UNAVAILABLE, "Cannot reach the KMS endpoint: " + e.getMessage());
        }
    }

    private static KeyException failureOf(String type, KeyName key, String message) {
        return switch (type) {
            case "NotFoundException" -> key.notFound();
            case "DisabledException" -> KeyException.disabled(key.arn());
            case "KMSInvalidStateException",
                    "InvalidCiphertextException",
                    "IncorrectKeyException",
                    "InvalidKeyUsageException",
                    "KeyUnavailableException" -> new KeyException(KeyException.Kind.INVALID_STATE, message);
            case "AccessDeniedException",
                    "UnrecognizedClientException",
                    "InvalidSignatureException",
                    "ExpiredTokenException" -> new KeyException(KeyException.Kind.ACCESS_DENIED, message);
            case "ThrottlingException", "LimitExceededException" ->
                new KeyException(KeyException.Kind.THROTTLED, message);
            case "OptInRequired", "SubscriptionRequiredException" ->
                new KeyException(KeyException.Kind.OPT_IN_REQUIRED, message);
            default -> new KeyException(KeyException.Kind.UNAVAILABLE, message);
        };
    }

    private static byte[] secretIn(JsonNode reply) {
        byte[] secret = Base64.getDecoder().decode(reply.path("Plaintext").asText());
        if (secret.length != DATA_KEY_BYTES) {
            throw new KeyException(KeyException.Kind.UNAVAILABLE, "The KMS endpoint gave no data key of 256 bits.");
        }
        return secret;
    }
}
