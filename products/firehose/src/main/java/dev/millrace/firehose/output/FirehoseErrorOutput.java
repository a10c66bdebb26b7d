package dev.millrace.firehose.output;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.millrace.base.json.Jackson;
import dev.millrace.base.metrics.Amount;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.delivery.spi.Batch;
import dev.millrace.delivery.spi.ErrorOutput;
import dev.millrace.delivery.spi.OutputBucket;
import dev.millrace.delivery.spi.RecordError;
import dev.millrace.delivery.spi.Slice;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** The error output of a Firehose stream. This class takes only damaged records. A destination extends it with its own errors. */
public class FirehoseErrorOutput implements ErrorOutput {
    private final Bucket bucket;

    public FirehoseErrorOutput(Bucket bucket) {
        this.bucket = bucket;
    }

    @Override
    public OutputBucket bucket() {
        return bucket.output();
    }

    @Override
    public RecordError errorOfDamage(String reason) {
        return ErrorLines.ofDamage(reason);
    }

    @Override
    public ErrorObject objectOfDamaged(Slice slice, Batch.Part part) {
        return bucket.errorsOf(ErrorLines.PROCESSING, part.time(), part.id() + "/damage");
    }

    @Override
    public byte[] lineOf(SourceRecord record, RecordError error, long nowMillis) {
        return ErrorLines.lineOf(record, error, nowMillis);
    }

    @Override
    public Amount count(InputStream lines) throws IOException {
        Amount.Counter records = new Amount.Counter();
        try (JsonParser json = Jackson.FACTORY.createParser(lines)) {
            while (json.nextToken() != null) {
                if (json.hasToken(JsonToken.VALUE_STRING) && "rawData".equals(json.currentName())) {
                    records.add(json.readBinaryValue(OutputStream.nullOutputStream()));
                }
            }
        }
        return records.total();
    }
}
