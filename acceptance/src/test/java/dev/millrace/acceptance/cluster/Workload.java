package dev.millrace.acceptance.cluster;

import static dev.millrace.acceptance.harness.Await.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.TestStream;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.services.kinesis.KinesisClient;
import software.amazon.awssdk.services.kinesis.model.GetRecordsResponse;
import software.amazon.awssdk.services.kinesis.model.KinesisException;
import software.amazon.awssdk.services.kinesis.model.PutRecordsResultEntry;
import software.amazon.awssdk.services.kinesis.model.Shard;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;

/** Writers, and a reader who follows lineage, that go on through whatever fails. Each call goes to a node drawn by lot. */
final class Workload implements AutoCloseable {
    private static final int WRITERS = 12;

    private final History history;
    private final AtomicLong lastId;
    private final String streamName;
    private final List<KinesisClient> nodes;
    private final List<CompletableFuture<Void>> loops = new ArrayList<>();
    private final AtomicIntegerArray successes = new AtomicIntegerArray(WRITERS);
    private volatile boolean stopped;

    /** Where the reader is. It outlives a workload, as {@code lastId} does. */
    record Progress(History history, AtomicLong lastId, Map<String, String> iterators) {
        Progress() {
            this(new History(), new AtomicLong(), new HashMap<>());
        }
    }

    /** {@code nodes} may be changed meanwhile. */
    Workload(Progress progress, String streamName, List<KinesisClient> nodes) {
        this.history = progress.history();
        this.lastId = progress.lastId();
        this.streamName = streamName;
        this.nodes = nodes;
        IntStream.range(0, WRITERS).forEach(writer -> loop(writer, stream -> write(writer, stream)));
        loop(WRITERS, stream -> readOnce(stream, progress.iterators()));
    }

    /** Waits until every writer has had some more calls acknowledged, and the reader has seen more. */
    void awaitProgress() {
        int[] before = IntStream.range(0, WRITERS).map(successes::get).toArray();
        int readBefore = history.readCount();
        eventually().until(() -> {
            loops.stream().filter(CompletableFuture::isDone).forEach(CompletableFuture::join);
            return history.readCount() > readBefore
                    && IntStream.range(0, WRITERS).allMatch(writer -> successes.get(writer) >= before[writer] + 10);
        });
    }

    private void loop(long seed, Consumer<TestStream> step) {
        Random random = new Random(seed);
        loops.add(CompletableFuture.runAsync(
                () -> {
                    while (!stopped) {
                        eventually()
                                .ignoreExceptionsMatching(Workload::isRetryable)
                                .until(() -> {
                                    step.accept(new TestStream(nodes.get(random.nextInt(nodes.size())), streamName));
                                    return true;
                                });
                    }
                },
                task -> new Thread(task).start()));
    }

    private static boolean isRetryable(Throwable failure) {
        return failure instanceof SdkClientException
                || (failure instanceof KinesisException error && error.statusCode() >= 500);
    }

    private void write(int writer, TestStream stream) {
        String key = "writer-" + writer;
        List<Long> ids =
                Stream.generate(lastId::incrementAndGet).limit(1 + writer % 3).toList();
        List<PutRecordsResultEntry> results = stream.putAll(ids.stream()
                        .map(id ->
                                TestStream.entry(key, ChannelRequest.event(id).getBytes(UTF_8)))
                        .toList())
                .records();
        for (int index = 0; index < ids.size(); index++) {
            PutRecordsResultEntry result = results.get(index);
            if (result.errorCode() == null) {
                history.acknowledged(new History.Seen(
                        result.shardId(), new BigInteger(result.sequenceNumber()), key, ids.get(index)));
                successes.incrementAndGet(writer);
            }
        }
    }

    /** An iterator of null stands for a finished shard. */
    private void readOnce(TestStream stream, Map<String, String> iterators) {
        for (Shard shard : stream.shards()) {
            String id = shard.shardId();
            if (!iterators.containsKey(id)) {
                iterators.put(id, stream.iterator(ShardIteratorType.TRIM_HORIZON, request -> request.shardId(id)));
            }
            if (iterators.get(id) != null) {
                GetRecordsResponse page = stream.page(iterators.get(id));
                page.records().forEach(record -> history.read(History.Seen.of(id, record)));
                iterators.put(id, page.nextShardIterator());
                if (page.nextShardIterator() == null) {
                    history.readToItsEnd(id);
                }
            }
        }
    }

    @Override
    public void close() {
        stopped = true;
        loops.forEach(CompletableFuture::join);
    }
}
