package dev.millrace.firehose.processing;

import static java.util.Objects.requireNonNull;

import dev.millrace.base.Backoff;
import dev.millrace.base.DestinationException;
import dev.millrace.base.Futures;
import dev.millrace.base.Reason;
import dev.millrace.base.metrics.Amount;
import dev.millrace.base.metrics.Timing;
import dev.millrace.delivery.checkpoint.Buffering;
import dev.millrace.delivery.scheduling.RetryLater;
import dev.millrace.delivery.spi.Batch;
import dev.millrace.delivery.spool.Processor;
import dev.millrace.delivery.spool.SpoolWriter;
import dev.millrace.firehose.model.FirehoseArn;
import dev.millrace.outbound.functions.Functions;
import dev.millrace.outbound.functions.Invocation;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a Firehose stream's processors over a batch, and writes the results to the spool.
 *
 * <p>A batch is cut into chunks. Each has records of one shard, and fits one invocation of the function. Every pass
 * over the batch cuts the same chunks, so a retry skips those that are done and keeps no records in memory.
 */
public final class Pipeline implements Processor {
    private static final Logger LOG = LoggerFactory.getLogger(Pipeline.class);

    private static final int PLAIN_CHUNK_BYTES = 1 << 20;

    private static final Backoff BACKOFF = new Backoff(1000, 60_000, 0);

    private final FirehoseArn stream;
    private final RecordDecoder decoder;
    private final @Nullable LambdaTransform transform;
    private final PartitionRouter router;
    private final Buffering.PerShard buffering;

    // The progress of the current batch, by chunk number.
    private @Nullable UUID batchId;
    private final BitSet done = new BitSet();
    private final Map<Integer, Integer> failedAttempts = new HashMap<>();

    // Set once a deletion's drain has run out of time. The remaining chunks then fail without a call, which might hang.
    private LambdaTransform.@Nullable Failed finalFailure;

    private record Call(int chunk, List<PipelineRecord> records, CompletableFuture<Invocation> invocation) {}

    Pipeline(
            FirehoseArn stream,
            RecordDecoder decoder,
            @Nullable LambdaTransform transform,
            PartitionRouter router,
            Buffering.PerShard buffering) {
        this.stream = stream;
        this.decoder = decoder;
        this.transform = transform;
        this.router = router;
        this.buffering = buffering;
    }

    @Override
    public Buffering.PerShard buffering() {
        return buffering;
    }

    @Override
    public long delayMillis() {
        return transform == null ? 0 : buffering.waitMillis();
    }

    @Override
    public void process(Processor.Input input, SpoolWriter output) throws IOException {
        if (!input.progress().batch().equals(batchId)) {
            batchId = input.progress().batch();
            done.clear();
            failedAttempts.clear();
        }
        if (input.mayRetry()) {
            finalFailure = null;
        }
        new Pass(input, output).run();
    }

    private final class Pass {
        private final Processor.Input input;
        private final SpoolWriter output;
        private final int maxInFlight;
        private final Queue<Call> inFlight = new ArrayDeque<>();
        private List<PipelineRecord> records = new ArrayList<>();
        private long dataBytes;
        private long eventBytes;
        private int chunk;
        private @Nullable RetryLater retry;

        Pass(Processor.Input input, SpoolWriter output) throws DestinationException {
            this.maxInFlight = transform == null ? 0 : transform.maxInFlight();
            this.input = input;
            this.output = output;
        }

        void run() throws IOException {
            try {
                for (Batch.Part part : input.parts()) {
                    Amount.Counter decoded = new Amount.Counter();
                    input.read(part, decoder.visitor(record -> {
                        decoded.add(record.data().remaining());
                        add(record);
                    }));
                    input.progress().stats().offered(part.id(), decoded.total());
                    endChunk();
                }
            } catch (RetryLater busy) {
                retry = busy;
            }
            while (!inFlight.isEmpty()) {
                awaitReply(inFlight.remove());
            }
            if (retry != null) {
                throw retry;
            }
        }

        private void add(PipelineRecord decoded) {
            PipelineRecord record = transform == null ? decoded : transform.admit(decoded);
            int size =
                    Math.max(record.data().remaining(), record.source().data().remaining());
            if (dataBytes + size > (transform == null ? PLAIN_CHUNK_BYTES : buffering.bytes())
                    || TransformEvent.HEADER_BYTES + eventBytes + TransformEvent.sizeOf(record)
                            > Functions.MAX_PAYLOAD_BYTES) {
                try {
                    endChunk();
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
            records.add(record);
            dataBytes += size;
            eventBytes += TransformEvent.sizeOf(record);
        }

        private void endChunk() throws IOException {
            List<PipelineRecord> ended = records;
            records = new ArrayList<>();
            dataBytes = 0;
            eventBytes = 0;
            int number = chunk++;
            if (ended.isEmpty() || done.get(number)) {
                return;
            }
            if (transform == null || LambdaTransform.live(ended).isEmpty()) {
                emit(number, ended);
                return;
            }
            if (inFlight.size() == maxInFlight) {
                awaitReply(inFlight.remove());
            }
            if (finalFailure != null) {
                emit(number, transform.giveUp(ended, finalFailure, failedAttempts.getOrDefault(number, 0)));
                return;
            }
            long begun = System.nanoTime();
            Timing calls = input.activity().function();
            inFlight.add(new Call(
                    number, ended, transform.start(ended).whenComplete((reply, failure) -> calls.addSince(begun))));
        }

        private void awaitReply(Call call) throws IOException {
            LambdaTransform function = requireNonNull(transform);
            Invocation invocation = Futures.await(call.invocation());
            // A call that fails because the server is stopping must not count as a failure of the function.
            input.checkNotCancelled();
            int attempts = failedAttempts.getOrDefault(call.chunk(), 0) + 1;
            List<PipelineRecord> sent = call.records();
            try {
                List<PipelineRecord> kept = function.finish(sent, invocation, attempts);
                emit(call.chunk(), kept);
                input.progress().stats().dropped(sent.size() - kept.size());
            } catch (LambdaTransform.Failed e) {
                input.activity().functionFailed();
                String name = function.options().function().name();
                Reason problem = Reason.of("The function " + name + " failed").then(e.reason());
                if (attempts > function.options().retries() || !input.mayRetry()) {
                    LOG.warn("delivery={} failedRecords={} {}", stream, sent.size(), problem);
                    finalFailure = input.mayRetry() ? null : e;
                    emit(call.chunk(), function.giveUp(sent, e, attempts));
                } else {
                    failedAttempts.put(call.chunk(), attempts);
                    retry = RetryLater.counted(BACKOFF.pauseMillis(attempts), problem);
                }
            }
        }

        private void emit(int number, List<PipelineRecord> results) throws IOException {
            router.route(results, input, output);
            done.set(number);
        }
    }
}
