package dev.millrace.iceberg.rows;

import com.fasterxml.jackson.core.JsonParser;
import dev.millrace.base.BadRecordException;
import org.jspecify.annotations.Nullable;

/** The state of reading one record. */
final class Reading {
    // A few bytes of JSON can stand for a struct of thousands of absent fields.
    private static final int MAX_VALUES = 2_000_000;

    private final JsonParser parser;
    private final @Nullable Reading outer;
    private int values;

    Reading(JsonParser parser) {
        this(parser, null);
    }

    private Reading(JsonParser parser, @Nullable Reading outer) {
        this.parser = parser;
        this.outer = outer;
    }

    /** Goes on in JSON that is inside a string, whose values count with the record's. */
    Reading within(JsonParser inner) {
        return new Reading(inner, this);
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
