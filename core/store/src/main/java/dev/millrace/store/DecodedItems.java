package dev.millrace.store;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** Decodes each version of the items under a prefix once, for values that the data path reads. Any thread may use it. */
public final class DecodedItems<T> {
    private final Map<String, Decoded<T>> byKey = new ConcurrentHashMap<>();

    private record Decoded<T>(T value, long version) {}

    public DecodedItems(State state, String prefix) {
        // This only frees memory. What keeps an answer fresh is the comparison of versions.
        state.watch(prefix, byKey::remove);
    }

    /** Threads that come at once get the same object. */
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
