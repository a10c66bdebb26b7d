package dev.millrace.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import dev.millrace.base.Reason;
import dev.millrace.streams.aggregation.Aggregate;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.kinesis.model.Record;
import software.amazon.awssdk.services.kinesis.model.Shard;

/** Prints records a line each, and the KPL's aggregates as their user records. Thread-safe. */
public final class Printer {
    private static final JsonFactory JSON = new JsonFactory()
            .disable(JsonGenerator.Feature.AUTO_CLOSE_TARGET)
            .disable(JsonGenerator.Feature.FLUSH_PASSED_TO_STREAM);

    private final OutputStream out;
    private final boolean asJson;
    private long left;

    private record Part(
            @Nullable Integer subSequenceNumber, @Nullable String key, ByteBuffer data) {}

    public Printer(OutputStream out, boolean asJson, long most) {
        this.out = new BufferedOutputStream(out, 1 << 16);
        this.asJson = asJson;
        this.left = most;
    }

    /** Prints records, and returns whether more are wanted. */
    synchronized boolean print(Shard shard, List<Record> records) {
        try {
            for (Record record : records) {
                for (Part part : partsOf(record)) {
                    if (left > 0) {
                        left--;
                        print(shard, record, part);
                    }
                }
            }
            out.flush();
        } catch (IOException e) {
            // A broken pipe is no error: its reader, such as head, has read enough.
            if (!"Broken pipe".equals(e.getMessage())) {
                throw new ClientException(
                        "Cannot write the records: " + Reason.of(e).detail(), e);
            }
            left = 0;
        }
        return left > 0;
    }

    private static List<Part> partsOf(Record record) {
        ByteBuffer data = ByteBuffer.wrap(record.data().asByteArrayUnsafe());
        Aggregate aggregate = Aggregate.parse(data);
        if (aggregate == null) {
            return List.of(new Part(null, record.partitionKey(), data));
        }
        List<Part> parts = new ArrayList<>();
        // All user records are printed. The KCL drops those whose keys belong to another shard, which on an AUTO stream
        // would be most of them.
        aggregate.forEach((rank, key, inner) ->
                parts.add(new Part(rank, UTF_8.decode(key.duplicate()).toString(), inner)));
        return parts;
    }

    private void print(Shard shard, Record record, Part part) throws IOException {
        ByteBuffer data = part.data();
        if (asJson) {
            describe(shard, record, part);
        } else {
            out.write(data.array(), data.arrayOffset() + data.position(), data.remaining());
        }
        // Producers for Firehose end their records with a newline of their own.
        if (asJson || !data.hasRemaining() || data.get(data.limit() - 1) != '\n') {
            out.write('\n');
        }
    }

    private void describe(Shard shard, Record record, Part part) throws IOException {
        try (JsonGenerator json = JSON.createGenerator(out)) {
            json.writeStartObject();
            json.writeStringField("shardId", shard.shardId());
            json.writeStringField("sequenceNumber", record.sequenceNumber());
            if (part.subSequenceNumber() != null) {
                json.writeNumberField("subSequenceNumber", part.subSequenceNumber());
            }
            json.writeStringField("arrivalTime", String.valueOf(record.approximateArrivalTimestamp()));
            json.writeStringField("partitionKey", part.key());
            try {
                json.writeStringField(
                        "data",
                        UTF_8.newDecoder().decode(part.data().duplicate()).toString());
            } catch (CharacterCodingException binary) {
                json.writeStringField(
                        "dataBase64",
                        UTF_8.decode(Base64.getEncoder().encode(part.data().duplicate()))
                                .toString());
            }
            json.writeEndObject();
        }
    }
}
