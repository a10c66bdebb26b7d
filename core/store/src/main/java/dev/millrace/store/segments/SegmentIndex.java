package dev.millrace.store.segments;

import java.io.IOException;
import java.util.List;

/** Lists a segment's chunks by shard. */
interface SegmentIndex {
    /** Returns the shard's first few chunks that reach the offset and the time; none only if there are none. */
    List<Chunk> chunksFrom(int shard, int offset, long notBeforeMillis) throws IOException;

    /** Returns a time that no record of the segment arrived after. */
    long lastMillis();
}
