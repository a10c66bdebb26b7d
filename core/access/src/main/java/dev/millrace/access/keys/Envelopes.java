package dev.millrace.access.keys;

import dev.millrace.access.Authority;
import dev.millrace.base.Gcm;
import java.time.InstantSource;
import java.util.Base64;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.crypto.SecretKey;

/**
 * Envelope encryption: makes data keys under master keys, and unwraps them. Thread-safe. Its calls may block, and its
 * failures are {@link KeyException}s.
 */
public final class Envelopes {
    private static final int MAX_CACHED = 10_000;

    private final Keys keys;
    private final InstantSource clock;
    private final Map<Use, Unwrapped> unwrapped = new ConcurrentHashMap<>();

    /** A new data key of 256 bits. Only {@code wrapped} may be stored. */
    public record DataKey(SecretKey secret, WrappedKey wrapped) {}

    private record Use(WrappedKey key, KeyContext context) {}

    private record Unwrapped(SecretKey secret, long millis) {}

    public Envelopes(Keys keys, InstantSource clock) {
        this.keys = keys;
        this.clock = clock;
    }

    /**
     * Makes a data key, if the master key is enabled and the writer has {@code kms:GenerateDataKey}.
     *
     * @param master from {@link Keys#admit} or {@link Keys#find}
     * @param service for {@code kms:ViaService}, such as {@code s3}
     */
    public DataKey create(MasterKey master, KeyContext context, Authority writer, String service) {
        master.requireUsableBy(writer, "kms:GenerateDataKey", service);
        KeyService.Generated key = keys.usable(master).generate(master, context);
        return new DataKey(
                Gcm.keyOf(key.secret()),
                new WrappedKey(master, Base64.getEncoder().encodeToString(key.wrapped())));
    }

    /** Returns a data key, if its master key is enabled and the reader has {@code kms:Decrypt}. */
    public SecretKey unwrap(WrappedKey key, KeyContext context, Authority reader, String service) {
        key.master().requireUsableBy(reader, "kms:Decrypt", service);
        KeyService home = keys.usable(key.master());
        Use use = new Use(key, context);
        Unwrapped known = unwrapped.get(use);
        if (known == null) {
            known = new Unwrapped(key.unwrapAt(home, context), clock.millis());
            if (unwrapped.size() >= MAX_CACHED) {
                unwrapped.clear();
            }
            unwrapped.put(use, known);
        }
        return known.secret();
    }

    /** Evicts the cached keys that are due to be checked with KMS again. */
    void sweep() {
        long now = clock.millis();
        unwrapped.values().removeIf(known -> now - known.millis() >= Keys.TRUST_MILLIS);
    }
}
