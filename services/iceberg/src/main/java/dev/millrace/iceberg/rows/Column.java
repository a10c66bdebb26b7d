package dev.millrace.iceberg.rows;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.millrace.base.json.ValueCounter;
import java.io.IOException;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/** An Iceberg type, and how to read a value of it from JSON. */
record Column(Type type, Reader reader) {
    /** Starts on the first token of a value that is not null, and ends on its last. */
    interface Reader {
        Object read(JsonParser parser, ValueCounter values) throws IOException;
    }

    @Nullable
    Object read(JsonParser parser, ValueCounter values) throws IOException {
        return parser.hasToken(JsonToken.VALUE_NULL) ? null : reader.read(parser, values);
    }
}
