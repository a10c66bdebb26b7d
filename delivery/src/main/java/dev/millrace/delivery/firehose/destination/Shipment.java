package dev.millrace.delivery.firehose.destination;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.delivery.activity.Amount;
import dev.millrace.delivery.engine.Batch;
import dev.millrace.delivery.engine.SourceRecord;
import dev.millrace.delivery.firehose.model.DeliveryStream;
import dev.millrace.delivery.firehose.model.Settings;
import dev.millrace.delivery.firehose.output.Bucket;
import dev.millrace.delivery.firehose.output.BufferKind;
import dev.millrace.delivery.firehose.output.ErrorReport;
import dev.millrace.delivery.firehose.output.Failure;
import dev.millrace.lake.ScratchFile;
import dev.millrace.lake.tables.Lake;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** One attempt at a batch, as a {@link Destination} sees it. */
public final class Shipment {
    private static final String ENCRYPTION = "EncryptionConfiguration";

    private final Batch batch;
    private final Terms terms;
    private final Bucket bucket;
    private final Lake lake;
    private final DeliveryStream stream;
    private final Settings bucketSettings;
    private final Map<String, Tries> tries;

    /** Takes one record. */
    public interface Handler {
        void accept(SourceRecord record) throws IOException;
    }

    /** {@code tries} must last as long as the batch. */
    public Shipment(Batch batch, Terms terms, DeliveryStream stream, Lake lake, Map<String, Tries> tries) {
        this.batch = batch;
        this.terms = terms;
        // The key and the role are always the latest, since a wrong one may be what holds the batch up.
        Settings latest = stream.destination().bucket();
        this.bucketSettings =
                terms.bucket().with(ENCRYPTION, latest.member(ENCRYPTION)).withText("RoleARN", latest.text("RoleARN"));
        this.bucket = new Bucket(lake, bucketSettings, stream.arn(), terms.version());
        this.lake = lake;
        this.stream = stream;
        this.tries = tries;
    }

    public Batch batch() {
        return batch;
    }

    public Terms terms() {
        return terms;
    }

    /** The bucket of the error output, and of the data if that goes to S3. */
    public Bucket bucket() {
        return bucket;
    }

    public Settings bucketSettings() {
        return bucketSettings;
    }

    /** Returns an id that a record has at every try. Only a Kinesis stream's sequence numbers are unlike all others. */
    public String idOf(SourceRecord record) {
        return stream.input().stream() == null
                ? stream.id() + "-" + record.shard().index() + "-" + record.position() + ".0"
                : record.sequenceNumber() + "." + requireNonNullElse(record.subSequenceNumber(), 0);
    }

    public long nowMillis() {
        return lake.clock().millis();
    }

    /** Returns the unfinished parts that hold records for the destination. */
    public List<Batch.Part> parts() {
        return batch.parts().stream()
                .filter(part -> !BufferKind.ERRORS.includes(part.buffer()))
                .toList();
    }

    /** Returns how some piece of the work has fared in earlier attempts, since the server started. */
    public Tries triesOf(String work) {
        Tries ofWork = tries.computeIfAbsent(work, first -> new Tries());
        if (!batch.mayRetry()) {
            ofWork.allowNoMore();
        }
        return ofWork;
    }

    /** Visits a part's records, with the KPL's aggregates unpacked. Stored data that is damaged is reported as an error. */
    public void forEach(Batch.Part part, Handler handler) throws IOException {
        try (ErrorReport damage = report(Failure.PROCESSING, part.time(), part.id() + "/damage")) {
            Amount.Counter offered = new Amount.Counter();
            Consumer<SourceRecord> visitor = unchecked(record -> {
                offered.add(record.data().remaining());
                handler.accept(record);
            });
            part.forEach(new Batch.Visitor() {
                @Override
                public void visit(SourceRecord record) {
                    if (stream.input().stream() != null && part.buffer() == null) {
                        record.unpack(visitor);
                    } else {
                        visitor.accept(record);
                    }
                }

                @Override
                public void visitDamage(SourceRecord place, String reason) {
                    offered.add(0);
                    unchecked(lost -> damage.add(lost, Failure.ofDamage(reason)))
                            .accept(place);
                }
            });
            damage.commit();
            batch.ledger().offered(part.id(), offered.total());
        }
    }

    /** Writes a part's records one after another, with a line feed between them if the stream has a delimiter. */
    public void writeRecords(Batch.Part part, OutputStream out) throws IOException {
        boolean delimits = terms.delimits() && !BufferKind.ERRORS.includes(part.buffer());
        AtomicBoolean begun = new AtomicBoolean();
        forEach(part, record -> {
            if (delimits && begun.getPlain()) {
                out.write('\n');
            }
            begun.setPlain(true);
            record.writeDataTo(out);
        });
    }

    /** Begins an object of the error output. The same seed gives the same key. */
    public ErrorReport report(String type, Instant time, String seed) {
        return new ErrorReport(bucket, bucket.errorsOf(type, time, seed), batch, lake);
    }

    public ScratchFile newScratchFile() throws IOException {
        return new ScratchFile(lake.scratch());
    }

    private static Consumer<SourceRecord> unchecked(Handler handler) {
        return record -> {
            try {
                handler.accept(record);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        };
    }
}
