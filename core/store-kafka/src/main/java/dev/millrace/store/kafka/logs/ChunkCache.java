package dev.millrace.store.kafka.logs;

import dev.millrace.store.StoreException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Caches the most recently fetched chunks. A fetch returns more than one read takes, and readers that have caught up
 * all want the same chunks.
 */
final class ChunkCache {
    private static final int BYTES_PER_ENTRY = 160;

    private final long maxBytes;

    // Oldest first. Guarded by this.
    private final Map<Key, Chunk> chunks = new LinkedHashMap<>();
    private long bytes;

    private record Key(TopicPartition partition, long offset) {}

    ChunkCache(long maxBytes) {
        this.maxBytes = maxBytes;
    }

    synchronized @Nullable Chunk get(TopicPartition partition, long offset) {
        return chunks.get(new Key(partition, offset));
    }

    /** Decodes and caches the records, up to the first unreadable one. Throws if the very first is unreadable. */
    synchronized List<Chunk> add(TopicPartition partition, List<ConsumerRecord<byte[], byte[]>> records) {
        List<Chunk> added = new ArrayList<>(records.size());
        try {
            records.forEach(record -> added.add(Chunk.decode(record)));
        } catch (StoreException unreadable) {
            if (added.isEmpty()) {
                throw unreadable;
            }
        }
        for (Chunk chunk : added) {
            if (chunks.putIfAbsent(new Key(partition, chunk.offset()), chunk) == null) {
                bytes += weight(chunk);
            }
        }
        for (Iterator<Chunk> oldest = chunks.values().iterator(); bytes > maxBytes; oldest.remove()) {
            bytes -= weight(oldest.next());
        }
        return added;
    }

    /** Forgets what has been trimmed. */
    synchronized void dropBefore(Map<TopicPartition, Long> offsets) {
        chunks.entrySet().removeIf(entry -> {
            boolean trimmed = entry.getKey().offset()
                    < offsets.getOrDefault(entry.getKey().partition(), 0L);
            bytes -= trimmed ? weight(entry.getValue()) : 0;
            return trimmed;
        });
    }

    private static long weight(Chunk chunk) {
        return (long) BYTES_PER_ENTRY + chunk.bytes().length;
    }
}
