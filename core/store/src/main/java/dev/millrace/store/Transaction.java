package dev.millrace.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** Conditions and writes for {@link State#commit}. It is plain data, so that it can travel through a log. */
public final class Transaction {
    private final Map<String, Long> conditions = new LinkedHashMap<>();
    private final Map<String, Optional<byte[]>> writes = new LinkedHashMap<>();
    private long bytes;

    /**
     * Requires the key to be at this version, which may be {@link Item#ABSENT}. If a key is expected twice, the first
     * version stands, since decisions may already rest on it.
     */
    public Transaction expect(String key, long version) {
        conditions.putIfAbsent(key, version);
        return this;
    }

    public Transaction put(String key, byte[] value) {
        bytes += value.length;
        if (bytes > State.MAX_TRANSACTION_BYTES) {
            throw new IllegalArgumentException("A transaction holds at most " + State.MAX_TRANSACTION_BYTES + " bytes");
        }
        writes.put(storable(key), Optional.of(value));
        return this;
    }

    public Transaction delete(String key) {
        writes.put(storable(key), Optional.empty());
        return this;
    }

    // Stored as UTF-8, a key with half a surrogate pair would turn into another key.
    private static String storable(String key) {
        if (!UTF_8.newEncoder().canEncode(key)) {
            throw new IllegalArgumentException("A key must be well-formed Unicode");
        }
        return key;
    }

    public Map<String, Long> conditions() {
        return Collections.unmodifiableMap(conditions);
    }

    /** Returns the new value of each key, empty for a deletion. */
    public Map<String, Optional<byte[]>> writes() {
        return Collections.unmodifiableMap(writes);
    }
}
