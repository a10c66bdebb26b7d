package dev.millrace.store.segments;

import java.util.List;

/**
 * A log at one moment, as readers see it.
 *
 * @param segments oldest first, with consecutive numbers
 * @param end every record before this position is durable and indexed, and none at or after it is visible
 */
record LogView(List<Segment> segments, long end, Seals sealedShards) {

    /** Returns the segments from the first that can hold a record at or after both the position and the time. */
    List<Segment> segmentsFrom(long position, long notBeforeMillis) {
        int first = Bisect.first(segments.size() - 1, index -> {
            Segment following = segments.get(index + 1);
            return following.position(0) > position && following.startMillis() >= notBeforeMillis;
        });
        return segments.subList(first, segments.size());
    }

    /** Whether a read may find something. Answers from memory, and errs towards yes. */
    boolean mayHaveNews(int shard, long position) {
        if (sealedShards.contains(shard)) {
            return true;
        }
        if (position >= end || segments.isEmpty()) {
            return false;
        }
        Segment last = segments.get(segments.size() - 1);
        MemoryIndex index = last.memoryIndex();
        return index == null
                || position < last.position(0)
                || !index.chunksFrom(shard, last.offsetOf(position), Long.MIN_VALUE)
                        .isEmpty();
    }
}
