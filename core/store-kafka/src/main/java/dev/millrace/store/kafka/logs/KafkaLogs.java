package dev.millrace.store.kafka.logs;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.millrace.base.Futures;
import dev.millrace.store.Entry;
import dev.millrace.store.Extent;
import dev.millrace.store.LogId;
import dev.millrace.store.Logs;
import dev.millrace.store.NoSuchLogException;
import dev.millrace.store.ReadResult;
import dev.millrace.store.Receipt;
import dev.millrace.store.RecordSink;
import dev.millrace.store.StoreException;
import dev.millrace.store.kafka.client.Clients;
import dev.millrace.store.kafka.client.Topics;
import dev.millrace.store.kafka.nodes.KafkaCluster;
import java.time.InstantSource;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;

/** Logs as Kafka topics: one for each log, with a partition for each open shard. */
public final class KafkaLogs implements Logs, AutoCloseable {
    private final Topics topics;
    private final KafkaCluster cluster;
    private final Layouts layouts;
    private final Fence fence;
    private final Writer writer;
    private final Fetcher fetcher;
    private final TailConsumer tailConsumer;
    private final Trimmer trimmer;

    public KafkaLogs(
            Clients clients, Topics topics, KafkaCluster cluster, InstantSource clock, InstantSource realClock) {
        this.topics = topics;
        this.cluster = cluster;
        ChunkCache cache = new ChunkCache(Math.min(1 << 30, Runtime.getRuntime().maxMemory() / 16));
        layouts = new Layouts(cluster.state(), realClock);
        fence = new Fence(layouts, cluster.membership().lease());
        writer = new Writer(clients.producer("records"), topics.names(), cluster.state(), layouts, fence, clock);
        fetcher = new Fetcher(clients, cluster.state(), cache);
        tailConsumer = new TailConsumer(clients, topics.names(), cache);
        trimmer = new Trimmer(topics, layouts, writer, fetcher, cache, clock);
        layouts.onChange(log -> {
            String topic = topics.names().of(log);
            tailConsumer.release(partition -> partition.topic().equals(topic));
        });
        tailConsumer.start();
    }

    /** Returns the topics of the logs that exist. */
    public List<String> topicNames() {
        return layouts.all().stream().map(topics.names()::of).toList();
    }

    @Override
    public void create(LogId log, int shardCount) {
        create(log, shardCount, shard -> false);
    }

    @Override
    public void create(LogId log, int shardCount, IntPredicate unused) {
        topics.ensure(
                topics.names().of(log), layouts.grow(log, shardCount, unused).partitions());
    }

    @Override
    public void reserve(LogId log, int openShards) {
        if (openShards > layouts.require(log, 0).partitions()) {
            topics.ensure(topics.names().of(log), openShards);
        }
    }

    @Override
    public void delete(LogId log) {
        layouts.delete(log);
        cluster.awaitAllNodes();
        topics.delete(topics.names().of(log));
    }

    /** Deletes the topics of deleted logs. A broker that creates topics on demand brings one back for a late producer. */
    public void sweep() {
        List<LogId> deleted = layouts.recentlyDeleted();
        if (!deleted.isEmpty()) {
            deleted.stream()
                    .map(topics.names()::of)
                    .filter(topics.list()::contains)
                    .forEach(topics::delete);
            layouts.forgetOldDeletions();
        }
    }

    @Override
    public CompletableFuture<Receipt> append(LogId log, int dataKey, List<Entry> entries) {
        return writer.append(log, dataKey, entries);
    }

    @Override
    public ReadResult read(LogId log, int shard, long position, long notBeforeMillis, RecordSink sink) {
        return walk(log, shard, position, walk -> walk.read(notBeforeMillis, sink));
    }

    @Override
    public ReadResult readOn(LogId log, int shard, long position, long notBeforeMillis, RecordSink sink) {
        return walk(
                log, shard, position, walk -> walk.upTo(tailConsumer::reached).read(notBeforeMillis, sink));
    }

    @Override
    public Extent measure(LogId log, int shard, long position, long beforeMillis, long maxBytes) {
        return walk(log, shard, position, walk -> walk.measure(beforeMillis, maxBytes));
    }

    @Override
    public long positionAt(LogId log, int shard, long millis) {
        return walk(log, shard, 0, walk -> walk.positionAt(millis));
    }

    @Override
    public long end(LogId log, int shard) {
        return walk(log, shard, 0, ShardWalk::end);
    }

    @Override
    public Map<Integer, Long> ends(LogId log, Collection<Integer> shards) {
        cluster.state().requireReachable();
        Layout layout =
                layouts.require(log, shards.stream().max(Integer::compare).orElse(0));
        List<Slot> slots = shards.stream().map(layout::slot).toList();
        var ends = topics.offsets(
                slots.stream()
                        .filter(slot -> !slot.closed())
                        .map(slot -> partitionOf(log, slot))
                        .toList(),
                OffsetSpec.latest());
        return slots.stream()
                .collect(toMap(
                        Slot::shard,
                        slot -> Positions.of(
                                slot.closed()
                                        ? slot.end()
                                        : requireNonNull(ends.get(partitionOf(log, slot)))
                                                .offset())));
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // The failure is passed on.
    public CompletableFuture<Void> awaitRecords(LogId log, int shard, long position) {
        CompletableFuture<Void> wait = new CompletableFuture<>();
        layouts.lookUp(log, shard)
                .thenAccept(layout -> {
                    Slot slot = layout.slot(shard);
                    if (slot.end() == Slot.OPEN) {
                        tailConsumer.await(
                                partitionOf(log, slot), Math.max(slot.start(), Positions.offsetOf(position)), wait);
                    }
                    // A later change releases the wait, but one may have come just before it began.
                    if (layouts.find(log)
                            .filter(now -> now.slot(shard).end() == Slot.OPEN)
                            .isEmpty()) {
                        wait.complete(null);
                    }
                })
                .exceptionally(failure -> {
                    wait.completeExceptionally(Futures.causeOf(failure));
                    return null;
                });
        return wait;
    }

    /**
     * {@link Fence} explains why these steps are enough. Any node can repeat them, and the first end that is stored
     * wins.
     */
    @Override
    public void seal(LogId log, Set<Integer> shards) {
        Predicate<Slot> unsealed = slot -> shards.contains(slot.shard()) && !slot.closed();
        Layout closing = layouts.update(
                log, layout -> layout.changing(slot -> unsealed.test(slot) ? slot.endingAt(Slot.CLOSING) : slot));
        List<Integer> partitions =
                closing.slots().stream().filter(unsealed).map(Slot::partition).toList();
        if (!partitions.isEmpty()) {
            cluster.awaitAllNodes();
            Map<Integer, Long> markers = writer.mark(log, partitions);
            layouts.update(
                    log,
                    layout -> layout.changing(slot ->
                            unsealed.test(slot) ? slot.endingAt(requireNonNull(markers.get(slot.partition()))) : slot));
        }
    }

    @Override
    public void trim(LogId log, long beforeMillis) {
        trimmer.trim(log, beforeMillis);
    }

    private <T> T walk(LogId log, int shard, long position, Function<ShardWalk, T> work) {
        cluster.state().requireReachable();
        Layout layout = layouts.require(log, shard);
        try {
            return work.apply(
                    new ShardWalk(fetcher, fence, layout, topics.names().of(log), shard, position));
        } catch (StoreException e) {
            throw layouts.find(log).isEmpty() ? new NoSuchLogException(log) : e;
        }
    }

    private TopicPartition partitionOf(LogId log, Slot slot) {
        return new TopicPartition(topics.names().of(log), slot.partition());
    }

    @Override
    public void close() {
        writer.close();
        tailConsumer.close();
        fetcher.close();
    }
}
