package dev.millrace.store;

import dev.millrace.base.ExplainedException;
import dev.millrace.base.json.VersionedJson;

/** Keeps one kind of record in {@link State} as {@link VersionedJson}, so its components' names are a stored format. */
public final class ValueFormat<T> {
    private final VersionedJson<T> json;

    public ValueFormat(Class<T> type, int version) {
        this.json = new VersionedJson<>(type, version);
    }

    public byte[] encode(T value) {
        return json.encode(value);
    }

    public T decode(Item item) {
        return parse(item.key(), item.value());
    }

    /** Decodes bytes that did not come from State. {@code name} identifies them in errors. */
    public T parse(String name, byte[] bytes) {
        try {
            return json.decode(name, bytes);
        } catch (ExplainedException e) {
            throw e.getCause() instanceof Exception cause
                    ? new StoreException(e.reason().summary(), cause)
                    : new StoreException(e.reason().summary());
        }
    }
}
