package dev.millrace.firehose.processing;

import dev.millrace.base.metrics.Amount;
import dev.millrace.delivery.engine.Batch;
import dev.millrace.delivery.engine.SpoolWriter;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.firehose.jq.Jq;
import dev.millrace.firehose.jq.JqResult;
import dev.millrace.firehose.output.BufferKind;
import dev.millrace.firehose.output.Failure;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.InstantSource;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The processors after the function: they find each piece's keys, and put it in its buffer or in the error output. */
final class PartitionRouter {
    // A verdict may be far larger than its record.
    private static final int MAX_VERDICTS = 500;

    private final Jq jq;
    private final @Nullable String query;
    private final BufferSelector router;
    private final int activePartitions;
    private final InstantSource clock;

    PartitionRouter(Jq jq, @Nullable String query, BufferSelector router, int activePartitions, InstantSource clock) {
        this.jq = jq;
        this.query = query;
        this.router = router;
        this.activePartitions = activePartitions;
        this.clock = clock;
    }

    void sort(List<PipelineRecord> pieces, Batch batch, SpoolWriter output) throws IOException {
        for (int start = 0; start < pieces.size(); start += MAX_VERDICTS) {
            sortSome(pieces.subList(start, Math.min(pieces.size(), start + MAX_VERDICTS)), batch, output);
        }
    }

    private void sortSome(List<PipelineRecord> pieces, Batch batch, SpoolWriter output) throws IOException {
        Iterator<JqResult> verdicts = query == null
                ? Collections.emptyIterator()
                : ask(query, pieces, batch).iterator();
        Amount.Counter passed = new Amount.Counter();
        for (PipelineRecord piece : pieces) {
            SourceRecord record = piece.record();
            try {
                if (piece.failure() != null) {
                    throw piece.failure().thrown();
                }
                output.add(
                        bufferOf(
                                record,
                                query == null ? piece.keys() : withQuery(piece.keys(), verdicts.next()),
                                output),
                        record);
                passed.add(record.data().remaining());
            } catch (Failure.Thrown e) {
                output.add(
                        BufferKind.ERRORS.named(e.failure().type()),
                        record.withData(ByteBuffer.wrap(e.failure().lineFor(record, clock.millis()))));
            }
        }
        batch.activity().processing().passed(passed.total());
    }

    private List<JqResult> ask(String program, List<PipelineRecord> pieces, Batch batch) throws IOException {
        long begun = System.nanoTime();
        List<JqResult> verdicts = jq.run(
                program,
                LambdaTransform.live(pieces).stream().map(PipelineRecord::data).toList(),
                batch::checkWanted);
        batch.activity().processing().jq().addSince(begun);
        return verdicts;
    }

    private static BufferSelector.Keys withQuery(BufferSelector.Keys keys, JqResult verdict) {
        if (verdict.problem() != null) {
            throw Failure.ofMetadata(verdict.problem()).thrown();
        }
        return new BufferSelector.Keys(verdict.values(), keys.fromLambda(), keys.ofTable());
    }

    private String bufferOf(SourceRecord record, BufferSelector.Keys keys, SpoolWriter output) {
        String buffer = router.bufferOf(record, keys);
        if (!BufferKind.SHARD.includes(buffer)
                && !output.hasRoomFor(buffer, record, name -> !BufferKind.ERRORS.includes(name), activePartitions)) {
            throw new Failure(
                            Failure.PARTITIONS,
                            "DynamicPartitioning.ActivePartitionExceeded",
                            "The number of active partitions has exceeded the limit of " + activePartitions + ".")
                    .thrown();
        }
        return buffer;
    }
}
