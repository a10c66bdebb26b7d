package dev.millrace.base.json;

import dev.millrace.base.BadRecordException;

/** Bounds the size of one record's row. A few bytes of JSON can stand for a struct of thousands of absent fields. */
public final class ValueCounter {
    private static final int MAX_VALUES = 2_000_000;

    private int values;

    public void add(int more) {
        values += more;
        if (values > MAX_VALUES) {
            throw new BadRecordException(
                    BadRecordException.Code.SCHEMA_MISMATCH, "The record has more than 2,000,000 values");
        }
    }

    public void reset() {
        values = 0;
    }
}
