package dev.millrace.store;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The values of one kind in {@link State}: their keys share a prefix, and they share a format. */
public final class Values<T> {
    private final State state;
    private final String prefix;
    private final ValueFormat<T> format;

    public Values(State state, String prefix, ValueFormat<T> format) {
        this.state = state;
        this.prefix = prefix;
        this.format = format;
    }

    public Optional<T> get(String key) {
        return state.get(prefix + key).map(format::decode);
    }

    /** As {@link #get}, and makes the transaction fail if the answer no longer holds. */
    public Optional<T> read(String key, Transaction transaction) {
        return state.read(prefix + key, transaction).map(format::decode);
    }

    public void expect(String key, long version, Transaction transaction) {
        transaction.expect(prefix + key, version);
    }

    public long versionOf(String key) {
        return state.versionOf(prefix + key);
    }

    /** Returns the keys that start with {@code start}, in order. */
    public List<String> keys(String start) {
        return state.scan(prefix + start).stream()
                .map(item -> item.key().substring(prefix.length()))
                .toList();
    }

    /** Returns the values whose keys start with {@code start}, in key order. */
    public Stream<T> all(String start) {
        return state.scan(prefix + start).stream().map(format::decode);
    }

    public void put(String key, T value, Transaction transaction) {
        transaction.put(prefix + key, format.encode(value));
    }

    public void delete(String key, Transaction transaction) {
        transaction.delete(prefix + key);
    }
}
