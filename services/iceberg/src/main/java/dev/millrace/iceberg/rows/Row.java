package dev.millrace.iceberg.rows;

import org.apache.iceberg.StructLike;
import org.jspecify.annotations.Nullable;

/** The values of a struct, in the form that Iceberg uses inside: microseconds for a timestamp, days for a date. */
public final class Row implements StructLike {
    private final @Nullable Object[] values;

    public Row(int size) {
        values = new Object[size];
    }

    @Override
    public int size() {
        return values.length;
    }

    @Override
    public <T> @Nullable T get(int position, Class<T> type) {
        return type.cast(values[position]);
    }

    @Override
    public <T> void set(int position, @Nullable T value) {
        values[position] = value;
    }
}
