package dev.millrace.store;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayOutputStream;
import java.io.IOException;

/**
 * How one kind of record is kept in {@link State}: a version byte, then the record as JSON.
 *
 * <p>The names of the record's components are therefore part of the stored format.
 */
public final class ValueFormat<T> {
    private final Class<T> type;
    private final int version;

    public ValueFormat(Class<T> type, int version) {
        this.type = type;
        this.version = version;
    }

    public byte[] encode(T value) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        bytes.write(version);
        try {
            Json.MAPPER.writeValue(bytes, value);
        } catch (IOException e) {
            throw new IllegalStateException("Cannot encode a " + type.getSimpleName(), e);
        }
        return bytes.toByteArray();
    }

    public T decode(Item item) {
        return parse(item.key(), item.value());
    }

    /** For bytes that were kept elsewhere than in State. Errors give their {@code name}. */
    public T parse(String name, byte[] bytes) {
        if (Byte.toUnsignedInt(bytes[0]) > version) {
            throw new StoreException("The value of " + name + " was written by a newer Millrace");
        }
        try {
            return Json.MAPPER.readValue(bytes, 1, bytes.length - 1, type);
        } catch (IOException e) {
            throw new StoreException("Cannot read the value of " + name, e);
        }
    }

    /** Loaded on first use, which keeps Jackson's data binding out of start-up. */
    private static final class Json {
        static final ObjectMapper MAPPER = new ObjectMapper().setDefaultPropertyInclusion(JsonInclude.Include.NON_NULL);
    }
}
