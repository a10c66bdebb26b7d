package dev.millrace.firehose.destination;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.millrace.access.buckets.BucketAccess;
import dev.millrace.base.DestinationException;
import dev.millrace.base.json.Jackson;
import dev.millrace.base.metrics.Amount;
import dev.millrace.base.spill.ScratchFile;
import dev.millrace.delivery.engine.Batch;
import dev.millrace.delivery.kinesis.KinesisRecords;
import dev.millrace.delivery.scheduling.RetryLater;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.firehose.model.BucketSettings;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.Settings;
import dev.millrace.firehose.output.Bucket;
import dev.millrace.firehose.output.BufferKind;
import dev.millrace.firehose.output.ErrorReport;
import dev.millrace.firehose.output.Failure;
import dev.millrace.objects.ObjectId;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** One attempt at a batch, as a {@link Destination} sees it. */
public final class DeliveryAttempt {
    private static final String ENCRYPTION = "EncryptionConfiguration";

    private final Batch batch;
    private final PinnedConfig terms;
    private final Bucket bucket;
    private final Path scratch;
    private final InstantSource clock;
    private final DeliveryStream stream;
    private final Settings bucketSettings;
    private final Map<String, Tries> tries;

    /** Takes one record. */
    public interface Handler {
        void accept(SourceRecord record) throws IOException;
    }

    /** {@code tries} must last as long as the batch. */
    public DeliveryAttempt(
            Batch batch,
            PinnedConfig terms,
            DeliveryStream stream,
            BucketAccess buckets,
            Path scratch,
            InstantSource clock,
            Map<String, Tries> tries) {
        this.batch = batch;
        this.terms = terms;
        // The key and the role are always the latest, since a wrong one may be what holds the batch up.
        Settings latest = stream.destination().bucketJson();
        this.bucketSettings = terms.bucket()
                .with(ENCRYPTION, latest.member(ENCRYPTION))
                .withText("RoleARN", stream.destination().bucket().roleArn());
        this.bucket = new Bucket(buckets, bucketSettings.as(BucketSettings.class), stream.arn(), terms.version());
        this.scratch = scratch;
        this.clock = clock;
        this.stream = stream;
        this.tries = tries;
    }

    public Batch batch() {
        return batch;
    }

    public PinnedConfig terms() {
        return terms;
    }

    /** The bucket of the error output, and of the data if that goes to S3. */
    public Bucket bucket() {
        return bucket;
    }

    public Settings bucketSettings() {
        return bucketSettings;
    }

    /**
     * Returns an id that a record has at every try, and that no other record ever has. Positions repeat after a restore, so
     * the id holds that of the batch. A batch that was begun without such ids keeps those that it may have sent already.
     */
    public String idOf(SourceRecord record) {
        if (stream.input().stream() != null) {
            return batch.isKnownByNumber() ? sourceIdOf(record) : batch.id() + "-" + sourceIdOf(record);
        }
        return (batch.isKnownByNumber() ? stream.id() : batch.id()) + "-"
                + record.shard().index() + "-" + record.position() + ".0";
    }

    /** Names a record in the error output. As on AWS, one from a Kinesis stream is named by its sequence number. */
    public String sourceIdOf(SourceRecord record) {
        return stream.input().stream() == null
                ? idOf(record)
                : KinesisRecords.sequenceNumber(record) + "." + requireNonNullElse(record.subSequenceNumber(), 0);
    }

    public long nowMillis() {
        return clock.millis();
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

    /**
     * Notes why an attempt has failed. Nothing is known of the destination while Millrace itself fails, so such a failure
     * grants the whole time for retries anew, as a restart does.
     */
    public void noteFailure(Throwable failure, Retrying retrying) {
        if (!(failure instanceof RetryLater)
                && DestinationException.behind(failure).isEmpty()) {
            tries.values().forEach(Tries::resetTime);
            retrying.noteSuccess();
        }
    }

    /**
     * Visits a part's records, with the KPL's aggregates unpacked. Stored data that is damaged is reported as an error.
     *
     * @return what the handler was given
     */
    public Amount forEach(Batch.Part part, Handler handler) throws IOException {
        try (ErrorReport damage = report(Failure.PROCESSING, part.time(), part.id() + "/damage")) {
            Amount.Counter offered = new Amount.Counter();
            Amount.Counter handled = new Amount.Counter();
            Consumer<SourceRecord> visitor = unchecked(record -> {
                handled.add(record.data().remaining());
                offered.add(record.data().remaining());
                handler.accept(record);
            });
            part.forEach(new Batch.Visitor() {
                @Override
                public void visit(SourceRecord record) {
                    if (stream.input().stream() != null && part.buffer() == null) {
                        KinesisRecords.unpack(record, visitor);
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
            return handled.total();
        }
    }

    /** Writes a part's records one after another, with a line feed between them if the stream has a delimiter. */
    public Amount writeRecords(Batch.Part part, OutputStream out) throws IOException {
        boolean delimits = terms.delimits() && !BufferKind.ERRORS.includes(part.buffer());
        AtomicBoolean begun = new AtomicBoolean();
        return forEach(part, record -> {
            if (delimits && begun.getPlain()) {
                out.write('\n');
            }
            begun.setPlain(true);
            record.writeDataTo(out);
        });
    }

    /** Begins an object of the error output. The same seed gives the same key. */
    public ErrorReport report(String type, Instant time, String seed) {
        return new ErrorReport(bucket, bucket.errorsOf(type, time, seed), batch, scratch, clock);
    }

    /** Counts the records of a {@link #report} that an earlier attempt wrote, which would otherwise count as delivered. */
    void countReport(String type, Instant time, String seed) throws IOException {
        ObjectId object = bucket.errorsOf(type, time, seed);
        Amount.Counter failed = new Amount.Counter();
        try (InputStream stored = bucket.read(object);
                JsonParser lines =
                        Jackson.FACTORY.createParser(bucket.compression().unwrap(stored))) {
            while (lines.nextToken() != null) {
                if (lines.hasToken(JsonToken.VALUE_STRING) && "rawData".equals(lines.currentName())) {
                    failed.add(lines.readBinaryValue(OutputStream.nullOutputStream()));
                }
            }
        }
        batch.ledger().refused(object, type, failed.total());
    }

    public ScratchFile newScratchFile() throws IOException {
        return new ScratchFile(scratch);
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
