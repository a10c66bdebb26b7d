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

/** The processors after the function. They extract each record's keys, and add it to its buffer or to the error output. */
record PartitionRouter(
        Jq jq, @Nullable String query, BufferSelector selector, int activePartitions, InstantSource clock) {
    // A jq result may be much larger than its record, so only this many are held at once.
    private static final int MAX_RECORDS_PER_QUERY = 500;

    void route(List<PipelineRecord> records, Processor.Input input, SpoolWriter output) throws IOException {
        for (int start = 0; start < records.size(); start += MAX_RECORDS_PER_QUERY) {
            routeSome(records.subList(start, Math.min(records.size(), start + MAX_RECORDS_PER_QUERY)), input, output);
        }
    }

    private void routeSome(List<PipelineRecord> records, Processor.Input input, SpoolWriter output) throws IOException {
        Iterator<JqResult> results = query == null
                ? Collections.emptyIterator()
                : runQuery(query, records, input).iterator();
        Amount.Counter passed = new Amount.Counter();
        for (PipelineRecord processed : records) {
            SourceRecord record = processed.record();
            try {
                if (processed.failure() != null) {
                    throw processed.failure().thrown();
                }
                BufferSelector.Keys keys =
                        query == null ? processed.keys() : withQuery(processed.keys(), results.next());
                output.add(bufferOf(record, keys, output), record);
                passed.add(record.data().remaining());
            } catch (RecordError.Thrown e) {
                output.add(
                        BufferKind.ERRORS.named(e.error().type()),
                        record.withData(ByteBuffer.wrap(ErrorLines.lineOf(record, e.error(), clock.millis()))));
            }
        }
        input.activity().passed(passed.total());
    }

    private List<JqResult> runQuery(String program, List<PipelineRecord> records, Processor.Input input)
            throws IOException {
        long begun = System.nanoTime();
        List<JqResult> results = jq.run(
                program,
                LambdaTransform.live(records).stream().map(PipelineRecord::data).toList(),
                input::checkNotCancelled);
        input.activity().jq().addSince(begun);
        return results;
    }

    private static BufferSelector.Keys withQuery(BufferSelector.Keys keys, JqResult result) {
        if (result.problem() != null) {
            throw ErrorLines.ofMetadata(result.problem()).thrown();
        }
        return new BufferSelector.Keys(result.values(), keys.fromLambda(), keys.ofTable());
    }

    private String bufferOf(SourceRecord record, BufferSelector.Keys keys, SpoolWriter output) {
        String buffer = selector.bufferOf(record, keys);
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
