package dev.millrace.firehose.processing;

import dev.millrace.delivery.kinesis.KinesisRecords;
import dev.millrace.delivery.reader.RecordVisitor;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.delivery.spi.RecordError;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.output.ErrorLines;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.firehose.model.ProcessorType;

/** The processors before the function: KPL unpacking, decompression and de-aggregation. They are deterministic. */
final class RecordDecoder {
    private final boolean unpacks;
    private final @Nullable LogEvents logs;
    private final @Nullable Deaggregator deaggregator;

    RecordDecoder(Processors processors, DeliveryStream stream) {
        this.unpacks = stream.input().stream() != null;
        this.logs = processors.has(ProcessorType.DECOMPRESSION) ? new LogEvents(processors.extractsMessages()) : null;
        this.deaggregator = processors.deaggregator();
    }

    RecordVisitor visitor(Consumer<PipelineRecord> next) {
        return new RecordVisitor() {
            @Override
            public void visit(SourceRecord record) {
                if (unpacks) {
                    KinesisRecords.unpack(record, inner -> open(inner, next));
                } else {
                    open(record, next);
                }
            }

            @Override
            public void visitDamage(SourceRecord place, String reason) {
                next.accept(PipelineRecord.of(place, 0, place.data()).failing(ErrorLines.ofDamage(reason)));
            }
        };
    }

    private void open(SourceRecord record, Consumer<PipelineRecord> next) {
        ByteBuffer data;
        try {
            data = logs == null ? record.data() : logs.open(record.data());
        } catch (RecordError.Thrown e) {
            next.accept(PipelineRecord.of(record, 0, record.data()).failing(e.error()));
            return;
        }
        List<ByteBuffer> parts = deaggregator == null ? List.of(data) : deaggregator.split(data);
        for (int rank = 0; rank < parts.size(); rank++) {
            ByteBuffer part = parts.get(rank);
            // Each part is its own source record, so that the error output does not repeat the whole record for each.
            next.accept(PipelineRecord.of(parts.size() == 1 ? record : record.withData(part), rank, part));
        }
    }
}
