package dev.millrace.iceberg.rows;

import dev.millrace.base.BadRecordException;

/** The path of a value in the schema. Errors can quote it, because it holds nothing of a record, not even a map's key. */
record FieldPath(String text, int depth) {
    static final FieldPath ROOT = new FieldPath("$", 0);

    FieldPath field(String name) {
        return new FieldPath(text + "." + name, depth + 1);
    }

    FieldPath element() {
        return new FieldPath(text + "[*]", depth + 1);
    }

    FieldPath mapValue() {
        return new FieldPath(text + ".*", depth + 1);
    }

    BadRecordException mismatch(String problem) {
        return new BadRecordException(BadRecordException.Code.SCHEMA_MISMATCH, text + " " + problem);
    }

    BadRecordException missing() {
        return new BadRecordException(
                BadRecordException.Code.MISSING_REQUIRED_FIELD, text + " is required, and is absent or null");
    }

    IllegalArgumentException unmappable(String problem) {
        return new IllegalArgumentException(text + " " + problem);
    }
}
