package dev.millrace.lake.rows;

import com.fasterxml.jackson.core.JsonParser;
import dev.millrace.lake.BadRecordException;

/** The state of reading one record. */
final class Reading {
    // A few bytes of JSON can stand for a struct of thousands of absent fields.
    private static final int MAX_VALUES = 2_000_000;

    private final JsonParser parser;
    private int values;

    Reading(JsonParser parser) {
        this.parser = parser;
    }

    JsonParser parser() {
        return parser;
    }

    void count(int more) {
        values += more;
        if (values > MAX_VALUES) {
            throw new BadRecordException(
                    BadRecordException.Code.SCHEMA_MISMATCH, "The record has more than 2,000,000 values");
        }
    }
}
