package dev.millrace.access.keys;

import dev.millrace.access.Authority;
import dev.millrace.base.Gcm;
import dev.millrace.store.Item;
import dev.millrace.store.LogId;
import dev.millrace.store.Logs;
import dev.millrace.store.State;
import dev.millrace.store.Transaction;
import dev.millrace.store.ValueFormat;
import dev.millrace.store.Values;
import java.time.InstantSource;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import javax.crypto.SecretKey;

/**
 * The data keys of each log, which are kept in {@link State}, wrapped. A chunk of a log names its key by a number.
 *
 * <p>A data key encrypts only in the process that made it, so a counter there gives nonces that never repeat.
 */
final class DataKeys {
    private static final String PREFIX = "data-keys/";
    private static final long LIFE_MILLIS = TimeUnit.DAYS.toMillis(1);

    // A trim frees whole segments, so an expired record can outlive a trim by the age of one segment.
    private static final long TRIM_MARGIN_MILLIS = TimeUnit.DAYS.toMillis(1);

    private static final ValueFormat<Stored> FORMAT = new ValueFormat<>(Stored.class, 1);

    private final State state;
    private final Values<Stored> stored;
    private final Keys keys;
    private final InstantSource clock;
    private final Executor threads;
    private final Map<Use, Current> current = new ConcurrentHashMap<>();
    private final Map<String, Unwrapped> unwrapped = new ConcurrentHashMap<>();

    /**
     * This is a stored format, and its version is also that of the records under the key.
     *
     * @param retiresMillis the time from which the key encrypts no new records
     * @param wrapped in base64
     */
    private record Stored(MasterKey master, long retiresMillis, String wrapped) {}

    /** A data key that is in use for new records. */
    record Writing(int number, SecretKey secret, AtomicLong nonces) {}

    private record Use(LogId log, MasterKey master) {}

    private record Current(CompletableFuture<Writing> key, long retiresMillis) {}

    private record Unwrapped(MasterKey master, SecretKey secret, long millis) {}

    DataKeys(State state, Keys keys, InstantSource clock, Executor threads) {
        this.state = state;
        this.stored = new Values<>(state, PREFIX, FORMAT);
        this.keys = keys;
        this.clock = clock;
        this.threads = threads;
    }

    /** Visits every stored key. */
    static void forEach(State state, BiConsumer<LogId, WrappedKey> visitor) {
        for (Item item : state.scan(PREFIX)) {
            Stored key = FORMAT.decode(item);
            String log = item.key().substring(PREFIX.length(), item.key().lastIndexOf('/'));
            visitor.accept(new LogId(UUID.fromString(log)), new WrappedKey(key.master(), key.wrapped()));
        }
    }

    /** Completes once the key is durable. Does not block. */
    CompletableFuture<Writing> forWriting(LogId log, MasterKey master) {
        long now = clock.millis();
        return current.compute(
                        new Use(log, master),
                        (use, known) -> known != null
                                        && now < known.retiresMillis()
                                        && !known.key().isCompletedExceptionally()
                                ? known
                                : new Current(
                                        CompletableFuture.supplyAsync(() -> create(use, now + LIFE_MILLIS), threads),
                                        now + LIFE_MILLIS))
                .key();
    }

    /** Returns nothing if there is no such key. It may block, and throws a {@link KeyException}. */
    Optional<SecretKey> forReading(LogId log, int number, Authority reader) {
        return masterOf(log, number).map(master -> {
            master.requireUsableBy(reader, "kms:Decrypt");
            KeyService home = keys.usable(master);
            String key = keyOf(log, number);
            Unwrapped known = unwrapped.get(key);
            if (known == null) {
                byte[] wrapped = Base64.getDecoder()
                        .decode(stored.get(key).map(Stored::wrapped).orElse(""));
                known = new Unwrapped(
                        master, Gcm.keyOf(home.unwrap(master, KeyContext.of(log), wrapped)), clock.millis());
                unwrapped.put(key, known);
            }
            return known.secret();
        });
    }

    /** May block. */
    Optional<MasterKey> masterOf(LogId log, int number) {
        String key = keyOf(log, number);
        return Optional.ofNullable(unwrapped.get(key))
                .map(Unwrapped::master)
                .or(() -> stored.get(key)
                        .or(() -> {
                            state.catchUp();
                            return stored.get(key);
                        })
                        .map(Stored::master));
    }

    /** Deletes the keys that have no record left once a log is trimmed to a time. May block. */
    void trim(LogId log, long beforeMillis) {
        Transaction transaction = new Transaction();
        stored.keys(log + "/").stream()
                .filter(key -> stored.get(key)
                        .filter(found -> found.retiresMillis() + TRIM_MARGIN_MILLIS < beforeMillis)
                        .isPresent())
                .forEach(key -> stored.delete(key, transaction));
        if (!transaction.writes().isEmpty()) {
            state.commit(transaction);
        }
    }

    /** Evicts the cached keys that have retired, and those that are due to be checked with KMS again. */
    void sweep() {
        long now = clock.millis();
        current.values().removeIf(known -> now >= known.retiresMillis());
        unwrapped.values().removeIf(known -> now - known.millis() >= Keys.TRUST_MILLIS);
        keys.sweep();
    }

    /** Key numbers are random, so that a trimmed key's number is not reused for another key. */
    private Writing create(Use use, long retiresMillis) {
        KeyService.Generated key = keys.homeOf(use.master()).generate(use.master(), KeyContext.of(use.log()));
        Stored value =
                new Stored(use.master(), retiresMillis, Base64.getEncoder().encodeToString(key.wrapped()));
        while (true) {
            int number = ThreadLocalRandom.current().nextInt(Logs.NO_DATA_KEY + 1, Integer.MAX_VALUE);
            Transaction transaction = new Transaction();
            stored.expect(keyOf(use.log(), number), Item.ABSENT, transaction);
            stored.put(keyOf(use.log(), number), value, transaction);
            if (state.commit(transaction)) {
                return new Writing(number, Gcm.keyOf(key.secret()), new AtomicLong());
            }
        }
    }

    private static String keyOf(LogId log, int number) {
        return log + "/" + number;
    }
}
