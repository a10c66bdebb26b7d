package dev.millrace.iceberg.rows;

import dev.millrace.base.BadRecordException;

/** Where a value is in a record, as the schema names it. So it quotes nothing of the record, not even a map's key. */
record Place(String path, int depth) {
    static final Place ROOT = new Place("$", 0);

    Place field(String name) {
        return new Place(path + "." + name, depth + 1);
    }

    Place element() {
        return new Place(path + "[*]", depth + 1);
    }

    Place mapValue() {
        return new Place(path + ".*", depth + 1);
    }

    BadRecordException mismatch(String problem) {
        return new BadRecordException(BadRecordException.Code.SCHEMA_MISMATCH, path + " " + problem);
    }

    BadRecordException missing() {
        return new BadRecordException(
                BadRecordException.Code.MISSING_REQUIRED_FIELD, path + " is required, and is absent or null");
    }

    IllegalArgumentException unmappable(String problem) {
        return new IllegalArgumentException(path + " " + problem);
    }
}
