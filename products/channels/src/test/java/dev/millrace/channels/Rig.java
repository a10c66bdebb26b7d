package dev.millrace.channels;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.access.buckets.BucketAccess;
import dev.millrace.base.Digests;
import dev.millrace.base.Scope;
import dev.millrace.base.disk.Disk;
import dev.millrace.base.disk.DiskFile;
import dev.millrace.base.disk.SimulatedDisk;
import dev.millrace.base.json.SchemaDocument;
import dev.millrace.channels.model.Channel;
import dev.millrace.channels.model.ChannelArn;
import dev.millrace.channels.model.Channels;
import dev.millrace.channels.model.Destination;
import dev.millrace.channels.model.PinnedSchema;
import dev.millrace.delivery.checkpoint.Checkpoints;
import dev.millrace.delivery.engine.Counters;
import dev.millrace.delivery.engine.TestEngine;
import dev.millrace.delivery.kinesis.SourceStream;
import dev.millrace.delivery.retention.CheckpointHolds;
import dev.millrace.glue.registry.Schemas;
import dev.millrace.iceberg.catalog.Catalogs;
import dev.millrace.iceberg.catalog.TableName;
import dev.millrace.iceberg.catalog.Warehouse;
import dev.millrace.iceberg.tables.TableRows;
import dev.millrace.objects.Buckets;
import dev.millrace.objects.ObjectId;
import dev.millrace.objects.local.LocalBuckets;
import dev.millrace.store.Cluster;
import dev.millrace.store.Entry;
import dev.millrace.store.LogId;
import dev.millrace.store.Logs;
import dev.millrace.store.ManualClock;
import dev.millrace.store.MemoryState;
import dev.millrace.store.ReadResult;
import dev.millrace.store.Receipt;
import dev.millrace.store.ServiceClock;
import dev.millrace.store.SingleNode;
import dev.millrace.store.State;
import dev.millrace.store.Store;
import dev.millrace.store.StoreException;
import dev.millrace.store.Transaction;
import dev.millrace.store.segments.SegmentLogs;
import dev.millrace.store.segments.SegmentSettings;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.Consumers;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.catalog.History;
import dev.millrace.streams.catalog.Retention;
import dev.millrace.streams.catalog.ShardEpochs;
import dev.millrace.streams.catalog.StreamSettings;
import dev.millrace.streams.catalog.Transition;
import dev.millrace.streams.catalog.TransitionTime;
import dev.millrace.streams.catalog.Transitions;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.sharding.HashKey;
import dev.millrace.streams.sharding.Reshard;
import dev.millrace.streams.sharding.ShardMap;
import dev.millrace.streams.sharding.StreamShard;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.math.BigInteger;
import java.net.ConnectException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ReachableFileUtil;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.CloseableIterable;
import software.amazon.awssdk.services.kinesis.model.ChannelStatus;
import software.amazon.awssdk.services.kinesis.model.RecordDistributionStrategy;
import software.amazon.awssdk.services.kinesis.model.RecordFormatType;
import software.amazon.awssdk.services.kinesis.model.S3CompressionType;
import software.amazon.awssdk.services.kinesis.model.S3StorageClass;
import software.amazon.awssdk.services.kinesis.model.S3TablesCompressionType;
import software.amazon.awssdk.services.kinesis.model.StreamMode;
import software.amazon.awssdk.services.kinesis.model.StreamStatus;

/**
 * One channel, run step by step on real logs and on buckets whose disk can fail.
 *
 * <p>Each commit to State writes to that disk before it takes effect, and syncs after. So a fault at every call of the
 * disk in turn also strikes just before, and just after, each commit of the protocol.
 */
final class Rig implements AutoCloseable {
    static final String SCHEMA = """
            {"type": "object", "properties": {"id": {"type": "integer"}, "at": {"type": "string", "format": "date-time"}}}""";

    private static final Scope SCOPE = new Scope("000000000000", "us-east-1");
    private static final Path ROOT = Path.of("/data");
    private static final TableName TABLE = new TableName(new Warehouse(SCOPE, "lake"), "tests", "events");

    final ManualClock realClock = new ManualClock();
    final SimulatedDisk disk;
    final SimulatedDisk logDisk = new SimulatedDisk(0, ROOT);

    /** Whether a delivery's reads find nothing, as they may at a deposed Kafka leader. */
    boolean readsLag;

    /** What a delivery's reads fail with, if anything. */
    Throwable readFailure;

    boolean bucketsAway;

    private final StreamArn streamArn = new StreamArn(SCOPE, "events");
    private final ChannelArn arn = new ChannelArn(SCOPE, UUID.randomUUID().toString());
    private final Path scratch;
    private final long batchBytes;
    private final Parts store;
    private final Catalog catalog;
    private final Transitions transitions;
    private final Channels channels;
    private final CheckpointHolds holds;
    private TestEngine engine;
    private BucketAccess buckets;
    private Catalogs catalogs;
    private ChannelJob job;

    enum Target {
        OBJECTS,
        TABLE
    }

    private record Parts(SegmentLogs segments, Logs logs, State state, ServiceClock clock) implements Store {
        @Override
        public Cluster cluster() {
            return new SingleNode();
        }

        @Override
        public void close() {
            segments.close();
        }
    }

    private final class StateOnDisk extends MemoryState {
        private long revision;

        @Override
        public synchronized boolean commit(Transaction transaction) {
            try (DiskFile file = disk.open(ROOT.resolve("state"), Disk.Mode.WRITE)) {
                if (!conditionsHold(transaction)) {
                    return false;
                }
                file.write(ByteBuffer.allocate(1), 0);
                apply(transaction, ++revision);
                file.sync();
                return true;
            } catch (IOException e) {
                throw new StoreException("Cannot commit", e);
            }
        }

        @Override
        public CompletableFuture<Void> barrier() {
            return CompletableFuture.completedFuture(null);
        }
    }

    /** The channel is CREATING until the first {@link #flush}. */
    Rig(Target target, long seed, Path scratch, long batchBytes) throws IOException {
        this.scratch = scratch;
        this.batchBytes = batchBytes;
        disk = new SimulatedDisk(seed, ROOT);
        disk.replace(ROOT.resolve("state"), ByteBuffer.allocate(1));
        State state = new StateOnDisk();
        ServiceClock clock = new ServiceClock(realClock, state);
        SegmentLogs segments = new SegmentLogs(logDisk, ROOT, clock, new SegmentSettings(1 << 20, 1 << 16, 16, 0, 1));
        store = new Parts(segments, withLaggingReads(segments), state, clock);
        catalog = new Catalog(state, new SingleNode());
        transitions = new Transitions(catalog, new ShardEpochs(state), store, TransitionTime.NONE, stream -> false);
        channels = new Channels(store, new Checkpoints(store));
        holds = new CheckpointHolds(new Checkpoints(store), store.logs(), source -> {});
        StreamSettings settings = new StreamSettings(
                StreamMode.ON_DEMAND,
                Retention.DEFAULT,
                1024,
                RecordDistributionStrategy.USER_PARTITION_KEY,
                0,
                List.of(),
                null);
        catalog.create(
                streamArn,
                transaction -> new DataStream(
                        streamArn,
                        LogId.random(),
                        0,
                        new Transition(StreamStatus.CREATING, 0, null),
                        settings,
                        ShardMap.even(2, 1, clock.millis()),
                        Consumers.NONE,
                        History.NONE));
        transitions.advance(streamArn);
        state.update(transaction ->
                channels.add(channel(target), stream(), new PinnedSchema(UUID.randomUUID(), SCHEMA), transaction));
        restart();
    }

    private Logs withLaggingReads(Logs logs) {
        return (Logs) Proxy.newProxyInstance(
                Logs.class.getClassLoader(), new Class<?>[] {Logs.class}, (proxy, method, arguments) -> {
                    if (readsLag && method.getName().equals("readOnce")) {
                        return new ReadResult((long) arguments[2], ReadResult.Stop.CAUGHT_UP);
                    }
                    if (readFailure != null && method.getName().equals("readOnce")) {
                        throw readFailure;
                    }
                    return invoke(method, logs, arguments);
                });
    }

    private Buckets withOutages(Buckets buckets) {
        return (Buckets) Proxy.newProxyInstance(
                Buckets.class.getClassLoader(), new Class<?>[] {Buckets.class}, (proxy, method, arguments) -> {
                    if (bucketsAway && method.getExceptionTypes().length > 0) {
                        throw new ConnectException("Connection refused");
                    }
                    return invoke(method, buckets, arguments);
                });
    }

    private static Object invoke(Method method, Object target, Object[] arguments) throws Throwable {
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    /** Forgets all that a process would. */
    void restart() throws IOException {
        disk.restart();
        engine = TestEngine.on(store, scratch, batchBytes);
        buckets = new BucketAccess(
                withOutages(new LocalBuckets(disk, ROOT.resolve("buckets"))), store.state(), engine.access());
        catalogs = new Catalogs(store.state(), buckets, null);
        job = new ChannelJob(
                arn,
                channels,
                catalog,
                engine.store(),
                engine.access(),
                engine.checkpoints(),
                engine.ownership(),
                engine.deliveries(),
                new ChannelConnectors(channels, buckets, catalogs, new Schemas(store.state()), scratch),
                Duration.ofDays(1),
                Runnable::run);
    }

    static String event(long id, int hour) {
        return "{\"id\": " + id + ", \"at\": \"" + Instant.EPOCH.plus(Duration.ofHours(hour)) + "\"}";
    }

    /** Returns each record's sequence number. */
    List<String> put(String key, List<String> texts) {
        DataStream stream = stream();
        StreamShard shard = stream.shards()
                .owner(HashKey.of(new BigInteger(1, Digests.newMd5().digest(key.getBytes(UTF_8)))));
        Receipt receipt = store.logs()
                .append(
                        stream.log(),
                        Logs.NO_DATA_KEY,
                        texts.stream()
                                .map(text -> new Entry(shard.index(), key.getBytes(UTF_8), text.getBytes(UTF_8)))
                                .toList())
                .join();
        return LongStream.of(receipt.positions())
                .mapToObj(position ->
                        shard.numberAt(position, receipt.arrivalMillis()).toString())
                .toList();
    }

    void reshard(int shards) {
        transitions.update(
                streamArn,
                (stream, transaction) ->
                        stream.planning(Reshard.to(stream.shards().boundaries().evenedTo(shards))));
    }

    DataStream stream() {
        return catalog.require(streamArn);
    }

    /** Returns whether more is due. */
    boolean step(long flushMillis) throws IOException {
        return job.step(flushMillis).moreDue();
    }

    void flush() throws IOException {
        for (boolean more = true; more; ) {
            more = step(Long.MAX_VALUE);
        }
    }

    Channel.Phase phase() {
        return channels.require(arn).phase();
    }

    /** As DeleteChannel does. */
    void delete() {
        channels.update(
                arn, (channel, transaction) -> channel.with(channel.phase().deleting(0)));
    }

    boolean exists() {
        return channels.find(arn).isPresent();
    }

    /** Makes the channel as version 1 of its format had it while CREATING. */
    void forgetCheckpoint() {
        store.state()
                .update(transaction ->
                        engine.checkpoints().delete(SourceStream.of(stream()).key(), arn.uuid(), transaction));
    }

    /** Takes the job from this node, until the next step. */
    void retire() {
        job.retire();
    }

    /** As the last step of the stream's deletion does, before it removes the description. */
    void deleteLog() {
        store.logs().delete(stream().log());
    }

    boolean streamAwaitsDelivery() {
        return holds.holdsAny(stream());
    }

    /** Frees what retention allows. */
    void trim() {
        store.logs()
                .trim(
                        stream().log(),
                        holds.heldFrom(stream(), stream().horizon(store.clock().millis())));
    }

    /** Returns the counts of records read, delivered, failed and expired since the last restart. */
    List<Long> counts() {
        Counters counters = Counters.of(engine.activities().of(arn.uuid()));
        return Stream.of("read", "delivered", "failed", "expired")
                .map(counters::records)
                .toList();
    }

    /** Returns the checkpoint's count of expired records, which outlives a restart. */
    long expiredInAll() {
        return engine.checkpoints()
                .lagOf(SourceStream.of(stream()).key(), arn.uuid(), null)
                .orElseThrow()
                .expiredRecords();
    }

    List<ObjectId> files(String bucket) throws IOException {
        List<ObjectId> files = new ArrayList<>();
        buckets.asServer().forEach(new ObjectId(bucket, ""), files::add);
        return files;
    }

    List<String> lines(List<ObjectId> objects) throws IOException {
        List<String> lines = new ArrayList<>();
        for (ObjectId object : objects) {
            try (InputStream content = buckets.asServer().read(object, 0)) {
                lines.addAll(new String(content.readAllBytes(), UTF_8).lines().toList());
            }
        }
        return lines;
    }

    /** Returns one member of each dead letter. */
    List<String> deadLetters(String member) throws IOException {
        List<String> values = new ArrayList<>();
        for (String line : lines(files("letters"))) {
            values.add(SchemaDocument.MAPPER.readTree(line).get(member).asText());
        }
        return values;
    }

    /** As another engine sees it. */
    Table table() {
        return catalogs.openAsServer(TABLE.warehouse())
                .catalog()
                .loadTable(TableIdentifier.of(TABLE.namespace(), TABLE.table()));
    }

    List<Long> ids(Target target) throws IOException {
        return target == Target.TABLE
                ? TableRows.first(Long.MAX_VALUE, table()).stream()
                        .map(row -> (Long) row.getField("id"))
                        .toList()
                : lines(files("objects")).stream()
                        .map(line -> Long.parseLong(line.replaceFirst("\\D*(\\d+).*", "$1")))
                        .toList();
    }

    /** Returns the files under the table that its metadata does not lead to. */
    List<String> orphans() throws IOException {
        Table table = table();
        Set<String> known = new HashSet<>(ReachableFileUtil.metadataFileLocations(table, false));
        for (Snapshot snapshot : table.snapshots()) {
            known.add(snapshot.manifestListLocation());
            for (ManifestFile manifest : snapshot.allManifests(table.io())) {
                known.add(manifest.path());
                try (CloseableIterable<String> paths = ManifestFiles.readPaths(manifest, table.io(), table.specs())) {
                    paths.forEach(known::add);
                }
            }
        }
        List<String> present = files("lake").stream().map(ObjectId::toString).toList();
        assertThat(present).containsAll(known);
        return present.stream().filter(file -> !known.contains(file)).toList();
    }

    @Override
    public void close() {
        store.close();
    }

    private Channel channel(Target target) {
        Destination destination = new Destination(
                target == Target.OBJECTS
                        ? new Destination.ObjectTarget(
                                new Destination.Bucket("arn:aws:s3:::objects", SCOPE.account()),
                                "!{yyyy}/part",
                                S3StorageClass.STANDARD,
                                S3CompressionType.NONE)
                        : null,
                target == Target.TABLE ? new Destination.TableTarget(TABLE, S3TablesCompressionType.NONE, "at") : null,
                new Destination.DeadLetterTarget(new Destination.Bucket("arn:aws:s3:::letters", SCOPE.account()), ""),
                null);
        Channel.Input input = new Channel.Input(SourceStream.of(stream()), 0, RecordFormatType.JSON, null);
        return new Channel(
                arn,
                new Channel.Definition("events", 0, "role", input, destination),
                new Channel.Options(300, new Channel.Logging(false, null, null)),
                new Channel.Phase(ChannelStatus.CREATING, 0, null),
                new TreeMap<>());
    }
}
