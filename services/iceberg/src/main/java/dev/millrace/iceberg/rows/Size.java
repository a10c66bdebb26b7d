package dev.millrace.iceberg.rows;

import com.fasterxml.jackson.databind.JsonNode;

/** The least and the most characters, elements or members that a schema allows. */
record Size(long least, long most, String measure) {
    static final Size ANY = new Size(0, Long.MAX_VALUE, "");

    /** The measure is the end of the keywords' names: Length, Items or Properties. */
    static Size of(JsonNode schema, String measure) {
        return new Size(
                countOf(schema.path("min" + measure), 0),
                countOf(schema.path("max" + measure), Long.MAX_VALUE),
                measure);
    }

    private static long countOf(JsonNode keyword, long absent) {
        // A double saturates where a long would wrap around.
        return keyword.isNumber() ? (long) keyword.doubleValue() : keyword.asLong(absent);
    }

    void check(int size, Place place) {
        if (size < least || size > most) {
            throw place.mismatch("violates " + (size < least ? "min" : "max") + measure);
        }
    }
}
