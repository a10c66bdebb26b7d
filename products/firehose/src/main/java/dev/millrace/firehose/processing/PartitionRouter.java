package dev.millrace.firehose.processing;

import dev.millrace.base.metrics.Amount;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.delivery.spi.RecordError;
import dev.millrace.delivery.spool.Processor;
import dev.millrace.delivery.spool.SpoolWriter;
import dev.millrace.firehose.jq.Jq;
import dev.millrace.firehose.jq.JqResult;
import dev.millrace.firehose.output.BufferKind;
import dev.millrace.firehose.output.ErrorLines;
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

    void sort(List<PipelineRecord> pieces, Processor.Input input, SpoolWriter output) throws IOException {
        for (int start = 0; start < pieces.size(); start += MAX_VERDICTS) {
            sortSome(pieces.subList(start, Math.min(pieces.size(), start + MAX_VERDICTS)), input, output);
        }
    }

    private void sortSome(List<PipelineRecord> pieces, Processor.Input input, SpoolWriter output) throws IOException {
        Iterator<JqResult> verdicts = query == null
                ? Collections.emptyIterator()
                : ask(query, pieces, input).iterator();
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
            } catch (RecordError.Thrown e) {
                output.add(
                        BufferKind.ERRORS.named(e.error().type()),
                        record.withData(ByteBuffer.wrap(ErrorLines.lineOf(record, e.error(), clock.millis()))));
            }
        }
        input.activity().passed(passed.total());
    }

    private List<JqResult> ask(String program, List<PipelineRecord> pieces, Processor.Input input) throws IOException {
        long begun = System.nanoTime();
        List<JqResult> verdicts = jq.run(
                program,
                LambdaTransform.live(pieces).stream().map(PipelineRecord::data).toList(),
                input::checkNotCancelled);
        input.activity().jq().addSince(begun);
        return verdicts;
    }

    private static BufferSelector.Keys withQuery(BufferSelector.Keys keys, JqResult verdict) {
        if (verdict.problem() != null) {
            throw ErrorLines.ofMetadata(verdict.problem()).thrown();
        }
        return new BufferSelector.Keys(verdict.values(), keys.fromLambda(), keys.ofTable());
    }

    private String bufferOf(SourceRecord record, BufferSelector.Keys keys, SpoolWriter output) {
        String buffer = router.bufferOf(record, keys);
        if (!BufferKind.SHARD.includes(buffer)
                && !output.hasRoomFor(buffer, record, name -> !BufferKind.ERRORS.includes(name), activePartitions)) {
            throw new RecordError(
                            ErrorLines.PARTITIONS,
                            "DynamicPartitioning.ActivePartitionExceeded",
                            "The number of active partitions has exceeded the limit of " + activePartitions + ".")
                    .thrown();
        }
        return buffer;
    }
}
