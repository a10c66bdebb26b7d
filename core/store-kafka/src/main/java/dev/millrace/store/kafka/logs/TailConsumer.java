package dev.millrace.store.kafka.logs;

import dev.millrace.store.StoreException;
import dev.millrace.store.kafka.client.Clients;
import dev.millrace.store.kafka.client.Tailer;
import dev.millrace.store.kafka.client.TopicNames;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;

/** Follows the tips of the partitions that readers wait at, with one consumer. What arrives goes to the cache. */
final class TailConsumer implements AutoCloseable {
    // A partition that is newly followed waits for the fetch under way.
    private static final Duration LONG_POLL = Duration.ofMillis(100);
    private static final Duration TURN = Duration.ofSeconds(1);
    private static final Duration LINGER = Duration.ofSeconds(5);

    private final Consumer<byte[], byte[]> consumer;
    private final ChunkCache cache;
    // A consumer cannot wait in poll() without an assignment, so an idle one has this, paused.
    private final TopicPartition resting;
    private final Tailer tailer;

    // Guarded by itself. Waits are completed outside the lock.
    private final Map<TopicPartition, Tip> tips = new HashMap<>();
    private boolean tipsChanged = true;
    private long sweptNanos = System.nanoTime();

    private static final class Tip {
        // The offset that each wait is for.
        final IdentityHashMap<CompletableFuture<Void>, Long> waits = new IdentityHashMap<>();
        long nextOffset;
        long wantedNanos;
        boolean sought;
        boolean anyArrived;

        Tip(long nextOffset) {
            this.nextOffset = nextOffset;
        }
    }

    TailConsumer(Clients clients, TopicNames names, ChunkCache cache) {
        resting = names.state();
        this.consumer = clients.consumer("tips", LONG_POLL, true);
        this.cache = cache;
        tailer = new Tailer("tips", consumer, this::turn);
    }

    void start() {
        tailer.start();
    }

    /** Completes {@code wait} once the partition has a chunk at or after the offset. */
    @SuppressWarnings("FutureReturnValueIgnored") // It only tidies up.
    void await(TopicPartition partition, long offset, CompletableFuture<Void> wait) {
        Tip tip;
        boolean isNew;
        boolean there;
        synchronized (tips) {
            isNew = !tips.containsKey(partition);
            tipsChanged |= isNew;
            tip = tips.computeIfAbsent(partition, absent -> new Tip(offset));
            tip.wantedNanos = System.nanoTime();
            tip.waits.put(wait, offset);
            there = offset < tip.nextOffset;
        }
        wait.whenComplete((done, cancelled) -> {
            synchronized (tips) {
                tip.waits.remove(wait);
            }
        });
        if (there) {
            wait.complete(null);
        } else if (isNew) {
            tailer.wake();
        }
    }

    /** Returns the offset that follows the last chunk that has arrived from a partition, if one has. */
    OptionalLong reached(TopicPartition partition) {
        synchronized (tips) {
            Tip tip = tips.get(partition);
            return tip != null && tip.anyArrived ? OptionalLong.of(tip.nextOffset) : OptionalLong.empty();
        }
    }

    /** Ends the waits at some partitions early, and stops following them. */
    void release(Predicate<TopicPartition> chosen) {
        List<CompletableFuture<Void>> ended = new ArrayList<>();
        synchronized (tips) {
            tipsChanged |= tips.entrySet().removeIf(tip -> {
                boolean released = chosen.test(tip.getKey());
                if (released) {
                    ended.addAll(tip.getValue().waits.keySet());
                }
                return released;
            });
        }
        ended.forEach(wait -> wait.complete(null));
    }

    private void turn() {
        assignTips();
        try {
            ConsumerRecords<byte[], byte[]> records = consumer.poll(TURN);
            records.partitions()
                    .forEach(partition -> arrive(partition, cache.add(partition, records.records(partition))));
        } catch (KafkaException | StoreException e) {
            if (!(e instanceof WakeupException)) {
                // The reads that follow meet the same failure, and report it.
                release(partition -> true);
            }
            throw e;
        }
    }

    private void assignTips() {
        synchronized (tips) {
            long now = System.nanoTime();
            if (now - sweptNanos > TURN.toNanos()) {
                sweptNanos = now;
                tipsChanged |=
                        tips.values().removeIf(tip -> tip.waits.isEmpty() && now - tip.wantedNanos > LINGER.toNanos());
            }
            if (tipsChanged && !tips.isEmpty()) {
                consumer.assign(Set.copyOf(tips.keySet()));
                tips.forEach((partition, tip) -> {
                    if (!tip.sought) {
                        consumer.seek(partition, tip.nextOffset);
                        tip.sought = true;
                    }
                });
            } else if (tipsChanged) {
                consumer.assign(Set.of(resting));
                consumer.seek(resting, 0);
                consumer.pause(Set.of(resting));
            }
            tipsChanged = false;
        }
    }

    private void arrive(TopicPartition partition, List<Chunk> chunks) {
        List<CompletableFuture<Void>> ended = new ArrayList<>();
        synchronized (tips) {
            Tip tip = tips.get(partition);
            if (tip != null && tip.sought) {
                tip.anyArrived = true;
                tip.nextOffset = chunks.get(chunks.size() - 1).offset() + 1;
                tip.waits.forEach((wait, offset) -> {
                    if (offset < tip.nextOffset) {
                        ended.add(wait);
                    }
                });
            }
        }
        ended.forEach(wait -> wait.complete(null));
    }

    @Override
    public void close() {
        tailer.close();
        release(partition -> true);
    }
}
