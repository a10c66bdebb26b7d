package dev.millrace.access.keys;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.base.Digests;
import dev.millrace.store.LogId;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import java.util.UUID;

/**
 * The encryption context of a data key. The key unwraps only in the same context, so it cannot be reused for other
 * data.
 *
 * @param kind a fixed word, such as {@code bucket}
 * @param name identifies the resource. A KMS endpoint sees this name and may log it
 */
public record KeyContext(String kind, String name) {
    private static final String LOG = "log";
    private static final int BINDING_BYTES = 16;

    static KeyContext of(LogId log) {
        return new KeyContext(LOG, log.toString());
    }

    /** Returns KMS's {@code EncryptionContext}. */
    Map<String, String> forKms() {
        return Map.of("millrace:" + kind, name);
    }

    /** Returns the bytes that the keyring encrypts beside the data key: a log's UUID, or else the start of a hash. */
    byte[] forKeyring() {
        if (kind.equals(LOG)) {
            UUID id = UUID.fromString(name);
            return ByteBuffer.allocate(BINDING_BYTES)
                    .putLong(id.getMostSignificantBits())
                    .putLong(id.getLeastSignificantBits())
                    .array();
        }
        return Arrays.copyOf(Digests.sha256((kind + ":" + name).getBytes(UTF_8)), BINDING_BYTES);
    }
}
