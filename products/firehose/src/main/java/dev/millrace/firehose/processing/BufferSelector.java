package dev.millrace.firehose.processing;

import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.delivery.spi.RecordError;
import dev.millrace.firehose.output.BufferKind;
import java.util.Map;

/** Chooses the buffer that a processed record waits in. */
public interface BufferSelector {
    BufferSelector BY_SHARD =
            (record, keys) -> BufferKind.SHARD.named(record.shard().index());

    /** The keys that the processors extracted from a record: by jq, and in a function's partitionKeys and otfMetadata. */
    record Keys(Map<String, String> fromQuery, Map<String, String> fromLambda, Map<String, String> ofTable) {
        static final Keys NONE = new Keys(Map.of(), Map.of(), Map.of());
    }

    /** Returns the name of a {@link BufferKind}, or throws {@link RecordError.Thrown}. */
    String bufferOf(SourceRecord record, Keys keys);
}
