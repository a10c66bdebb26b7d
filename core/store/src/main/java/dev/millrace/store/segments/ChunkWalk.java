package dev.millrace.store.segments;

import dev.millrace.store.Extent;
import java.io.IOException;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Steps through one shard's chunks, across segments, by the indexes alone. */
final class ChunkWalk {
    private final Indexes indexes;
    private final LogView view;
    private final int shard;
    private final long notBeforeMillis;
    private final Iterator<Segment> segments;

    private long position;
    private @Nullable Segment segment;
    private Iterator<Chunk> page = Collections.emptyIterator();

    /** A chunk of the shard or, if not {@code readable}, a damaged range that may have held some. */
    record Step(Segment segment, Chunk chunk, boolean readable) {
        long firstPosition() {
            return segment.position(chunk.offset());
        }

        long endPosition() {
            return firstPosition() + chunk.count();
        }
    }

    ChunkWalk(Indexes indexes, LogView view, int shard, long position, long notBeforeMillis) {
        this.indexes = indexes;
        this.view = view;
        this.shard = shard;
        this.position = position;
        this.notBeforeMillis = notBeforeMillis;
        this.segments = view.segmentsFrom(position, notBeforeMillis).iterator();
    }

    /** Returns null at the end of the view. */
    @Nullable
    Step next() throws IOException {
        while (position < view.end()) {
            Step step = segment == null ? null : nextIn(segment);
            if (step != null) {
                position = step.endPosition();
                return step.firstPosition() < view.end() ? step : null;
            }
            if (!segments.hasNext()) {
                break;
            }
            segment = segments.next();
        }
        return null;
    }

    /** Walks on as {@link Logs#measure} describes. */
    Extent measure(long beforeMillis, long maxBytes) throws IOException {
        long bytes = 0;
        long records = 0;
        long firstMillis = Long.MAX_VALUE;
        long start = position;
        for (Step step; (step = next()) != null; ) {
            if (bytes >= maxBytes || step.chunk().millis() >= beforeMillis) {
                return new Extent(
                        step.firstPosition(),
                        bytes,
                        records,
                        firstMillis,
                        bytes >= maxBytes ? Extent.Bound.BYTES : Extent.Bound.TIME);
            }
            bytes += Math.max(1, step.chunk().length());
            records += step.readable() ? step.chunk().count() : 0;
            firstMillis = Math.min(firstMillis, step.chunk().millis());
        }
        return new Extent(Math.max(start, view.end()), bytes, records, firstMillis, Extent.Bound.LAST_RECORD);
    }

    private @Nullable Step nextIn(Segment current) throws IOException {
        if (!page.hasNext()) {
            int offset = current.offsetOf(position);
            List<Chunk> chunks = lookUp(current, shard, offset);
            List<Chunk> damage = lookUp(current, Chunk.UNKNOWN_SHARD, offset);
            if (!damage.isEmpty()) {
                chunks = chunks.stream()
                        .takeWhile(chunk -> chunk.offset() < damage.get(0).offset())
                        .toList();
                if (chunks.isEmpty()) {
                    return new Step(current, damage.get(0), false);
                }
            }
            page = chunks.iterator();
        }
        return page.hasNext() ? new Step(current, page.next(), true) : null;
    }

    private List<Chunk> lookUp(Segment current, int ofShard, int offset) throws IOException {
        return current.isTrimmed()
                ? List.of()
                : indexes.query(current, index -> index.chunksFrom(ofShard, offset, notBeforeMillis));
    }
}
