package dev.millrace.iceberg.rows;

import com.fasterxml.jackson.core.JsonParser;
import dev.millrace.base.BadRecordException;
import org.jspecify.annotations.Nullable;

/** The parser of one record, and a count of the record's values that bounds the size of its row. */
final class ReadContext {
    // A few bytes of JSON can stand for a struct of thousands of absent fields.
    private static final int MAX_VALUES = 2_000_000;

    private final JsonParser parser;
    private final @Nullable ReadContext outer;
    private int values;

    ReadContext(JsonParser parser) {
        this(parser, null);
    }

    private ReadContext(JsonParser parser, @Nullable ReadContext outer) {
        this.parser = parser;
        this.outer = outer;
    }

    /** Returns a context for JSON that is embedded in a string. Its values count towards the same limit. */
    ReadContext within(JsonParser inner) {
        return new ReadContext(inner, this);
    }

    JsonParser parser() {
        return parser;
    }

    void count(int more) {
        if (outer != null) {
            outer.count(more);
        }
        values += more;
        if (values > MAX_VALUES) {
            throw new BadRecordException(
                    BadRecordException.Code.SCHEMA_MISMATCH, "The record has more than 2,000,000 values");
        }
    }
}
