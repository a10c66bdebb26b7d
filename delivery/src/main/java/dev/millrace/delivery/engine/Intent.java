package dev.millrace.delivery.engine;

import java.util.List;
import java.util.UUID;

/**
 * A batch that is about to be written, or was being written. This is a stored format.
 *
 * @param id makes the names of its objects, so that a replay writes the same ones
 * @param ranges with parents before their children
 * @param expired whether the stream may trim its records, because the destination failed until they expired
 */
record Intent(UUID id, long oldestMillis, long records, List<Range> ranges, boolean expired) {
    /** From a position up to, and without, another. */
    record Range(int shard, long from, long to) {}

    Intent asExpired() {
        return new Intent(id, oldestMillis, records, ranges, true);
    }
}
