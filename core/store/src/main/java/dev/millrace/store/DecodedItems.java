package dev.millrace.store;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** Decodes each version of the items under a prefix once, for values that the data path reads. Thread-safe. */
public final class DecodedItems<T> {
    private final Map<String, Decoded<T>> byKey = new ConcurrentHashMap<>();

    private record Decoded<T>(T value, long version) {}

    public DecodedItems(State state, String prefix) {
        // The watcher only frees memory. Comparing versions is what keeps a result fresh.
        state.watch(prefix, byKey::remove);
    }

    /** Returns the decoded item. Concurrent callers get the same object. */
    public T of(Item item, Function<Item, T> decoder) {
        Decoded<T> decoded = byKey.get(item.key());
        if (decoded == null || decoded.version() != item.version()) {
            decoded = byKey.compute(
                    item.key(),
                    (key, present) -> present != null && present.version() == item.version()
                            ? present
                            : new Decoded<>(decoder.apply(item), item.version()));
        }
        return decoded.value();
    }
}
