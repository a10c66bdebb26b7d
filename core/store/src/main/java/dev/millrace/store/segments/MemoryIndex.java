package dev.millrace.store.segments;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** The index of a segment while it is written or recovered. It lists only durable chunks. */
final class MemoryIndex implements SegmentIndex {
    private final Map<Integer, ChunkTable> shards = new HashMap<>();
    private int chunkCount;
    private int end;
    private long lastMillis;

    MemoryIndex(Segment segment) {
        this(segment.startMillis());
    }

    /** An empty index that remembers when the last record arrived, so that arrival times do not fall after a trim. */
    MemoryIndex(long lastMillis) {
        this.lastMillis = lastMillis;
    }

    synchronized void add(CommitHeader commit) {
        for (CommitHeader.ShardChunk listed : commit.chunks()) {
            add(listed.shard(), listed.chunk());
        }
        end = commit.end();
    }

    /** Records that the bytes from the present end up to {@code until} cannot be accounted for. */
    synchronized void addUnreadable(int until, long latestMillis) {
        add(Chunk.UNKNOWN_SHARD, Chunk.unreadable(end, until, latestMillis));
        end = until;
    }

    private void add(int shard, Chunk chunk) {
        shards.computeIfAbsent(shard, unused -> new ChunkTable()).add(chunk);
        lastMillis = chunk.millis();
        chunkCount++;
    }

    @Override
    public synchronized List<Chunk> chunksFrom(int shard, int offset, long notBeforeMillis) {
        ChunkTable table = shards.get(shard);
        return table == null ? List.of() : table.pageFrom(offset, notBeforeMillis);
    }

    /** Returns the offset at which the last commit ends. */
    synchronized int end() {
        return end;
    }

    @Override
    public synchronized long lastMillis() {
        return lastMillis;
    }

    synchronized int chunkCount() {
        return chunkCount;
    }

    synchronized boolean hasUnreadable() {
        return shards.containsKey(Chunk.UNKNOWN_SHARD);
    }

    /** Only for a segment that takes no more commits. */
    synchronized SortedMap<Integer, ChunkTable> tables() {
        return new TreeMap<>(shards);
    }
}
