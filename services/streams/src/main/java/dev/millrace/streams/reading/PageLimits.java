package dev.millrace.streams.reading;

import java.util.function.BooleanSupplier;

/**
 * When a page of records ends. The first record is taken even if it exceeds the bytes.
 *
 * @param memoryIsShort ends the page early, even before a large first record
 */
public record PageLimits(int records, long bytes, BooleanSupplier memoryIsShort) {
    public static final int MAX_RECORDS = 10_000;
    public static final int MAX_BYTES = 10 << 20;
}
