package dev.millrace.bench.replay;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.dataformat.cbor.CBORFactory;
import dev.millrace.bench.load.Batch;
import dev.millrace.bench.load.Encoding;
import dev.millrace.bench.load.Load;
import dev.millrace.bench.load.Workload;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;

/** Encodes request bodies. */
final class Bodies {
    private final Workload workload;
    private final JsonFactory factory;

    private interface Members {
        void write(JsonGenerator out) throws IOException;
    }

    Bodies(Workload workload) {
        this.workload = workload;
        this.factory = factoryOf(workload.encoding()).disable(JsonGenerator.Feature.AUTO_CLOSE_JSON_CONTENT);
    }

    static JsonFactory factoryOf(Encoding encoding) {
        return encoding == Encoding.CBOR ? new CBORFactory() : new JsonFactory();
    }

    byte[] getRecords(String iterator) {
        return encode(out -> {
            out.writeStringField("ShardIterator", iterator);
            out.writeNumberField("Limit", workload.recordsPerCall());
            out.writeEndObject();
        });
    }

    byte[] subscribe(String consumerArn, String shardId) {
        return encode(out -> {
            out.writeStringField("ConsumerARN", consumerArn);
            out.writeStringField("ShardId", shardId);
            out.writeObjectFieldStart("StartingPosition");
            out.writeStringField("Type", "LATEST");
            out.writeEndObject();
            out.writeEndObject();
        });
    }

    byte[] putRecord(String stream, Batch.Entry entry) {
        return encode(out -> {
            out.writeStringField("StreamName", stream);
            writeEntry(out, entry);
            out.writeEndObject();
        });
    }

    /** A put's body as far as the stream's name. */
    byte[] putOpening(String stream) {
        return encode(out -> out.writeStringField(streamMember(), stream));
    }

    /** The rest of a put's body. It follows any opening, so a thousand streams need no thousand copies. */
    byte[] putRemainder(Batch batch) {
        byte[] whole = encode(out -> {
            out.writeStringField(streamMember(), "");
            writeRecords(out, batch);
            out.writeEndObject();
        });
        return Arrays.copyOfRange(whole, putOpening("").length, whole.length);
    }

    private void writeRecords(JsonGenerator out, Batch batch) throws IOException {
        if (workload.load() == Load.PUT_RECORD) {
            writeEntry(out, batch.entries().get(0));
            return;
        }
        out.writeArrayFieldStart("Records");
        for (Batch.Entry entry : batch.entries()) {
            out.writeStartObject();
            writeEntry(out, entry);
            out.writeEndObject();
        }
        out.writeEndArray();
    }

    private String streamMember() {
        return workload.load().isFirehose() ? "DeliveryStreamName" : "StreamName";
    }

    private void writeEntry(JsonGenerator out, Batch.Entry entry) throws IOException {
        out.writeBinaryField("Data", entry.data());
        if (!workload.load().isFirehose()) {
            out.writeStringField("PartitionKey", entry.partitionKey());
        }
    }

    private byte[] encode(Members members) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (JsonGenerator out = factory.createGenerator(bytes)) {
            out.writeStartObject();
            members.write(out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }
}
