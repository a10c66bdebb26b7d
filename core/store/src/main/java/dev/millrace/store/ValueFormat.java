package dev.millrace.store;

import dev.millrace.base.ExplainedException;
import dev.millrace.base.json.VersionedJson;

/** Keeps one kind of record in {@link State} as {@link VersionedJson}, so its components' names are a stored format. */
public final class ValueFormat<T> {
    private final VersionedJson<T> json;
    private final int oldestVersion;

    public ValueFormat(Class<T> type, int version) {
        this(type, 1, version);
    }

    /** Refuses values older than {@code oldestVersion}, because they lack components that the record requires. */
    public ValueFormat(Class<T> type, int oldestVersion, int version) {
        this.oldestVersion = oldestVersion;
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
        if (Byte.toUnsignedInt(bytes[0]) < oldestVersion) {
            throw new StoreException("The value of " + name + " has a version that is no longer read");
        }
        try {
            return json.decode(name, bytes);
        } catch (ExplainedException e) {
            throw e.getCause() instanceof Exception cause
                    ? new StoreException(e.reason().summary(), cause)
                    : new StoreException(e.reason().summary());
        }
    }
}
