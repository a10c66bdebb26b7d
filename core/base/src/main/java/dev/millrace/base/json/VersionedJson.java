package dev.millrace.base.json;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.base.ExplainedException;
import dev.millrace.base.Reason;
import java.io.ByteArrayOutputStream;
import java.io.IOException;

/** A stored form of a record: a version byte, then JSON. The names of the record's components are part of the format. */
public record VersionedJson<T>(Class<T> type, int version) {
    public byte[] encode(T value) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        bytes.write(version);
        try {
            Lazy.MAPPER.writeValue(bytes, value);
        } catch (IOException e) {
            throw new IllegalStateException("Cannot encode a " + type.getSimpleName(), e);
        }
        return bytes.toByteArray();
    }

    /** Reads this version or an earlier one. {@code name} identifies the value in errors. */
    public T decode(String name, byte[] bytes) throws ExplainedException {
        if (Byte.toUnsignedInt(bytes[0]) > version) {
            throw new ExplainedException("The value of " + name + " was written by a newer Millrace");
        }
        try {
            return Lazy.MAPPER.readValue(bytes, 1, bytes.length - 1, type);
        } catch (IOException e) {
            throw new ExplainedException(Reason.of("Cannot read the value of " + name), e);
        }
    }

    /** Loaded on first use, which keeps Jackson's data binding out of start-up. */
    private static final class Lazy {
        static final ObjectMapper MAPPER = new ObjectMapper().setDefaultPropertyInclusion(JsonInclude.Include.NON_NULL);
    }
}
