package dev.millrace.firehose.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.wire.codec.Encoding;
import dev.millrace.wire.model.ShapeWriter;
import java.io.ByteArrayOutputStream;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Why a record goes to the error output.
 *
 * @param type the error-output-type in the object's key
 * @param details the members that lines of this type have besides the common ones
 */
public record Failure(String type, String code, String message, int attempts, Map<String, Object> details) {
    public static final String PROCESSING = "processing-failed";
    public static final String DECOMPRESSION = "decompression-failed";
    public static final String METADATA = "metadata-extraction-failed";
    public static final String PARTITIONS = "activePartitionExceeded";
    public static final String CONVERSION = "format-conversion-failed";
    static final String LONGEST_TYPE = "AmazonOpenSearchService-failed";

    /** Carries a failure out of the work on one record. */
    public static final class Thrown extends RuntimeException {
        private final transient Failure failure;

        private Thrown(Failure failure) {
            // A stream may hold nothing else, so these must be cheap.
            super(failure.message(), null, false, false);
            this.failure = failure;
        }

        public Failure failure() {
            return failure;
        }
    }

    public Failure(String type, String code, String message) {
        this(type, code, message, 1, Map.of());
    }

    public static Failure ofDamage(String reason) {
        return new Failure(PROCESSING, "Firehose.StoredDataDamaged", reason);
    }

    public static Failure ofMetadata(String message) {
        return new Failure(METADATA, "DynamicPartitioning.MetadataExtractionFailed", message);
    }

    public Failure with(String detail, Object value) {
        Map<String, Object> more = new LinkedHashMap<>(details);
        more.put(detail, value);
        return new Failure(type, code, message, attempts, more);
    }

    public Failure after(int tries) {
        return new Failure(type, code, message, tries, details);
    }

    public Thrown thrown() {
        return new Thrown(this);
    }

    /** Returns the line of the error output, with its end. */
    public byte[] lineFor(SourceRecord record, long nowMillis) {
        boolean converting = type.equals(CONVERSION);
        ByteArrayOutputStream line =
                new ByteArrayOutputStream(512 + record.data().remaining() / 3 * 4);
        Encoding.JSON.encode(line, out -> {
            out.name("attemptsMade").writeLong(attempts);
            out.name("arrivalTimestamp").writeLong(record.arrivalMillis());
            out.name(converting ? "lastErrorCode" : "errorCode").writeString(code);
            // Going through bytes replaces any half of a surrogate pair.
            out.name(converting ? "lastErrorMessage" : "errorMessage").writeUtf8(UTF_8.encode(message));
            out.name("attemptEndingTimestamp").writeLong(nowMillis);
            out.name("rawData").writeBlob(record.data());
            for (Map.Entry<String, Object> detail : details.entrySet()) {
                ShapeWriter.write(out.name(detail.getKey()), detail.getValue());
            }
        });
        line.write('\n');
        return line.toByteArray();
    }
}
