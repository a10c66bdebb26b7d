package dev.millrace.store.segments;

import static java.util.Objects.requireNonNull;

import dev.millrace.base.disk.AlignedBuffer;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/**
 * Caches the latest commits that bypassed the page cache, so that readers who keep up with the writers need no disk.
 */
final class TailCache implements AutoCloseable {
    private final long capacityBytes;
    private final Map<Segment, TreeMap<Integer, AlignedBuffer>> commits = new HashMap<>();
    private final Deque<Segment> oldestFirst = new ArrayDeque<>();
    private long bytes;

    TailCache(long capacityBytes) {
        this.capacityBytes = capacityBytes;
    }

    synchronized void add(Segment segment, int offset, AlignedBuffer commit) {
        commits.computeIfAbsent(segment, unused -> new TreeMap<>()).put(offset, commit.retain());
        oldestFirst.add(segment);
        bytes += commit.length();
        shrinkTo(capacityBytes);
    }

    /** Copies a chunk into the buffer, if it is here. */
    synchronized boolean read(Segment segment, Chunk chunk, ByteBuffer into) {
        TreeMap<Integer, AlignedBuffer> ofSegment = commits.get(segment);
        Map.Entry<Integer, AlignedBuffer> commit = ofSegment == null ? null : ofSegment.floorEntry(chunk.offset());
        if (commit == null
                || chunk.offset() >= commit.getKey() + commit.getValue().length()) {
            return false;
        }
        into.put(commit.getValue().bytes().slice(chunk.offset() - commit.getKey(), chunk.length()));
        return true;
    }

    private void shrinkTo(long limit) {
        while (bytes > limit) {
            Segment segment = oldestFirst.remove();
            TreeMap<Integer, AlignedBuffer> ofSegment = requireNonNull(commits.get(segment));
            try (AlignedBuffer oldest = ofSegment.pollFirstEntry().getValue()) {
                bytes -= oldest.length();
            }
            if (ofSegment.isEmpty()) {
                commits.remove(segment);
            }
        }
    }

    @Override
    public synchronized void close() {
        shrinkTo(0);
    }
}
