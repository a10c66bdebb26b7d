package dev.millrace.firehose.output;

import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.delivery.spi.RecordError;
import dev.millrace.wire.codec.Encoding;
import dev.millrace.wire.model.ShapeWriter;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Map;

/** The types of Firehose's errors, which are the error-output-type in an object's key, and the format of their lines. */
public final class ErrorLines {
    public static final String PROCESSING = "processing-failed";
    public static final String DECOMPRESSION = "decompression-failed";
    public static final String METADATA = "metadata-extraction-failed";
    public static final String PARTITIONS = "activePartitionExceeded";
    public static final String CONVERSION = "format-conversion-failed";
    static final String LONGEST_TYPE = "AmazonOpenSearchService-failed";

    private ErrorLines() {}

    public static RecordError ofDamage(String reason) {
        return new RecordError(PROCESSING, "Firehose.StoredDataDamaged", reason);
    }

    public static RecordError ofMetadata(String message) {
        return new RecordError(METADATA, "DynamicPartitioning.MetadataExtractionFailed", message);
    }

    /** Returns a record's line, with its line feed. */
    public static byte[] lineOf(SourceRecord record, RecordError error, long nowMillis) {
        boolean converting = error.type().equals(CONVERSION);
        ByteArrayOutputStream line =
                new ByteArrayOutputStream(512 + record.data().remaining() / 3 * 4);
        Encoding.JSON.encode(line, out -> {
            out.name("attemptsMade").writeLong(error.attempts());
            out.name("arrivalTimestamp").writeLong(record.arrivalMillis());
            out.name(converting ? "lastErrorCode" : "errorCode").writeString(error.code());
            // Going through bytes replaces any half of a surrogate pair.
            out.name(converting ? "lastErrorMessage" : "errorMessage")
                    .writeUtf8(StandardCharsets.UTF_8.encode(error.message()));
            out.name("attemptEndingTimestamp").writeLong(nowMillis);
            out.name("rawData").writeBlob(record.data());
            for (Map.Entry<String, Object> detail : error.details().entrySet()) {
                ShapeWriter.write(out.name(detail.getKey()), detail.getValue());
            }
        });
        line.write('\n');
        return line.toByteArray();
    }
}
