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
 * A Firehose stream's processors, as the stage of its delivery.
 *
 * <p>A batch is cut into chunks, each of one shard and one call of the function. The cuts are the same at every pass, so
 * a pass after a failed call skips the chunks that are done, and holds nothing in memory in between.
 */
public final class Pipeline implements Processor {
    private static final Logger LOG = LoggerFactory.getLogger(Pipeline.class);

    private static final int PLAIN_CHUNK_BYTES = 1 << 20;

    private static final Backoff BACKOFF = new Backoff(1000, 60_000, 0);

    private final FirehoseArn stream;
    private final RecordDecoder opener;
    private final @Nullable LambdaTransform transform;
    private final PartitionRouter sorter;
    private final Buffering.PerShard buffering;

    // Of the batch that is under way, by the number of the chunk.
    private @Nullable UUID batchId;
    private final BitSet done = new BitSet();
    private final Map<Integer, Integer> failedTries = new HashMap<>();

    // A deletion whose time is up makes no call after this failure, since each might hang until its deadline.
    private LambdaTransform.@Nullable Failed finalFailure;

    private record Call(int chunk, List<PipelineRecord> pieces, CompletableFuture<Invocation> invocation) {}

    Pipeline(
            FirehoseArn stream,
            RecordDecoder opener,
            @Nullable LambdaTransform transform,
            PartitionRouter sorter,
            Buffering.PerShard buffering) {
        this.stream = stream;
        this.opener = opener;
        this.transform = transform;
        this.sorter = sorter;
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
            failedTries.clear();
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
        private List<PipelineRecord> pieces = new ArrayList<>();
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
                    Amount.Counter opened = new Amount.Counter();
                    input.read(part, opener.feeding(piece -> {
                        opened.add(piece.data().remaining());
                        add(piece);
                    }));
                    input.progress().stats().offered(part.id(), opened.total());
                    endChunk();
                }
            } catch (RetryLater busy) {
                retry = busy;
            }
            while (!inFlight.isEmpty()) {
                conclude(inFlight.remove());
            }
            if (retry != null) {
                throw retry;
            }
        }

        private void add(PipelineRecord opened) {
            PipelineRecord piece = transform == null ? opened : transform.admit(opened);
            int size = Math.max(piece.data().remaining(), piece.source().data().remaining());
            if (dataBytes + size > (transform == null ? PLAIN_CHUNK_BYTES : buffering.bytes())
                    || TransformEvent.HEADER_BYTES + eventBytes + TransformEvent.sizeOf(piece)
                            > Functions.MAX_PAYLOAD_BYTES) {
                try {
                    endChunk();
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
            pieces.add(piece);
            dataBytes += size;
            eventBytes += TransformEvent.sizeOf(piece);
        }

        private void endChunk() throws IOException {
            List<PipelineRecord> ended = pieces;
            pieces = new ArrayList<>();
            dataBytes = 0;
            eventBytes = 0;
            int number = chunk++;
            if (ended.isEmpty() || done.get(number)) {
                return;
            }
            if (transform == null || LambdaTransform.live(ended).isEmpty()) {
                pass(number, ended);
                return;
            }
            if (inFlight.size() == maxInFlight) {
                conclude(inFlight.remove());
            }
            if (finalFailure != null) {
                pass(number, transform.giveUp(ended, finalFailure, failedTries.getOrDefault(number, 0)));
                return;
            }
            long begun = System.nanoTime();
            Timing calls = input.activity().function();
            inFlight.add(new Call(
                    number, ended, transform.start(ended).whenComplete((reply, failure) -> calls.addSince(begun))));
        }

        private void conclude(Call call) throws IOException {
            LambdaTransform function = requireNonNull(transform);
            Invocation invocation = Futures.await(call.invocation());
            // A call that the server's own stop has cut short is no failure of the function's.
            input.checkNotCancelled();
            int tries = failedTries.getOrDefault(call.chunk(), 0) + 1;
            try {
                List<PipelineRecord> kept = function.finish(call.pieces(), invocation, tries);
                pass(call.chunk(), kept);
                input.progress().stats().dropped(call.pieces().size() - kept.size());
            } catch (LambdaTransform.Failed e) {
                input.activity().functionFailed();
                Reason problem = Reason.of(
                                "The function " + function.options().function().name() + " failed")
                        .then(e.reason());
                if (tries > function.options().retries() || !input.mayRetry()) {
                    LOG.warn(
                            "delivery={} failedRecords={} {}",
                            stream,
                            call.pieces().size(),
                            problem);
                    finalFailure = input.mayRetry() ? null : e;
                    pass(call.chunk(), function.giveUp(call.pieces(), e, tries));
                } else {
                    failedTries.put(call.chunk(), tries);
                    retry = RetryLater.counted(BACKOFF.pauseMillis(tries), problem);
                }
            }
        }

        private void pass(int number, List<PipelineRecord> results) throws IOException {
            sorter.sort(results, input, output);
            done.set(number);
        }
    }
}
