package dev.millrace.store.kafka.logs;

import static java.util.Objects.requireNonNull;

import dev.millrace.store.StoreException;
import dev.millrace.store.kafka.client.Clients;
import dev.millrace.store.kafka.client.KafkaCalls;
import dev.millrace.store.kafka.state.KafkaState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Reads any partition at any offset, on the caller's thread, through a pool of consumers. A consumer prefetches, so a
 * reader gets the consumer that it used last, if that is free.
 */
final class Fetcher implements AutoCloseable {
    // The largest chunk as it was received, its copy, and the next one, which the consumer fetches ahead.
    private static final long MOST_BYTES_PER_CONSUMER = 32 << 20;
    // Together they never hold more than a quarter of the heap.
    private static final int MAX_CONSUMERS = (int) Math.min(
            Math.max(16, 2 * Runtime.getRuntime().availableProcessors()),
            Math.max(2, Runtime.getRuntime().maxMemory() / 4 / MOST_BYTES_PER_CONSUMER));
    private static final Duration POLL = Duration.ofMillis(20);

    private final Clients clients;
    private final KafkaState state;
    private final ChunkCache cache;
    private final Semaphore permits = new Semaphore(MAX_CONSUMERS, true);

    // Least recently used first. Guarded by itself.
    private final List<Pooled> idle = new ArrayList<>();

    private static final class Pooled {
        final Consumer<byte[], byte[]> consumer;

        @Nullable
        TopicPartition partition;
        // The offset that the consumer's next poll starts at, or -1.
        long offset = -1;

        Pooled(Consumer<byte[], byte[]> consumer) {
            this.consumer = consumer;
        }
    }

    Fetcher(Clients clients, KafkaState state, ChunkCache cache) {
        this.clients = clients;
        this.state = state;
        this.cache = cache;
    }

    @Nullable
    Chunk cached(TopicPartition partition, long offset) {
        return cache.get(partition, offset);
    }

    /** Returns the offset that follows all that is acknowledged. */
    long end(TopicPartition partition) {
        return requireNonNull(withConsumer(partition, pooled -> pooled.consumer.endOffsets(Set.of(partition)))
                .get(partition));
    }

    /**
     * Returns the offset of the first chunk that arrived at or after a time, or the partition's end if there is none.
     */
    long offsetAt(TopicPartition partition, long millis) {
        // The end is read first. If it were read afterwards, it could be past a matching chunk that has just arrived.
        long end = end(partition);
        OffsetAndTimestamp found = withConsumer(
                        partition, pooled -> pooled.consumer.offsetsForTimes(Map.of(partition, Math.max(0, millis))))
                .get(partition);
        if (found != null) {
            return found.offset();
        }
        return endsBefore(partition, end, millis) ? end : 0;
    }

    /**
     * Verifies Kafka's answer that no chunk arrived at or after a time. A broker searches only the first segment that
     * has such a chunk, and finds none if that segment is trimmed but not yet freed. In that case all remaining chunks
     * arrived later.
     */
    boolean endsBefore(TopicPartition partition, long end, long millis) {
        return end == 0
                || fetch(partition, end - 1, end).stream().limit(1).allMatch(last -> last.arrivalMillis() < millis);
    }

    /**
     * Returns some chunks from an offset on, or none if all chunks before {@code end} are trimmed. The partition must
     * have reached {@code end}.
     */
    List<Chunk> fetch(TopicPartition partition, long offset, long end) {
        return withConsumer(partition, pooled -> {
            // Another reader may have fetched it while this one waited for a consumer.
            Chunk cached = cache.get(partition, offset);
            if (cached != null) {
                return List.of(cached);
            }
            if (pooled.offset != offset) {
                pooled.consumer.seek(partition, offset);
            }
            pooled.offset = -1;
            long deadline = System.nanoTime() + Clients.TIMEOUT.toNanos();
            while (System.nanoTime() - deadline < 0) {
                List<ConsumerRecord<byte[], byte[]>> records =
                        pooled.consumer.poll(POLL).records(partition);
                if (!records.isEmpty()) {
                    if (records.get(0).offset() < offset) {
                        throw new StoreException("Kafka has lost offset " + offset + " of " + partition);
                    }
                    pooled.offset = records.get(records.size() - 1).offset() + 1;
                    return cache.add(partition, records);
                }
                if (pooled.consumer.position(partition) >= end) {
                    return List.of();
                }
            }
            throw new StoreException("Kafka did not send " + partition + " in time");
        });
    }

    private <T> T withConsumer(TopicPartition partition, Function<Pooled, T> work) {
        permits.acquireUninterruptibly();
        try {
            state.requireReachable();
            return KafkaCalls.attempt("Cannot read " + partition + " from Kafka", () -> {
                Pooled pooled = take(partition);
                try {
                    return work.apply(pooled);
                } finally {
                    synchronized (idle) {
                        idle.add(pooled);
                    }
                }
            });
        } finally {
            permits.release();
        }
    }

    private Pooled take(TopicPartition partition) {
        Pooled pooled = null;
        synchronized (idle) {
            for (int index = idle.size() - 1; index >= 0; index--) {
                if (partition.equals(idle.get(index).partition)) {
                    return idle.remove(index);
                }
            }
            // Each consumer in use holds a permit. This caller holds a permit too, but has no consumer yet.
            if (idle.size() > permits.availablePermits()) {
                pooled = idle.remove(0);
            }
        }
        if (pooled == null) {
            pooled = new Pooled(clients.consumer("reader", Duration.ZERO, true));
        }
        pooled.consumer.assign(Set.of(partition));
        pooled.partition = partition;
        pooled.offset = -1;
        return pooled;
    }

    @Override
    public void close() {
        permits.acquireUninterruptibly(MAX_CONSUMERS);
        synchronized (idle) {
            idle.forEach(pooled -> pooled.consumer.close(CloseOptions.timeout(Duration.ZERO)));
            idle.clear();
        }
        permits.release(MAX_CONSUMERS);
    }
}
