package dev.millrace.firehose.destinations;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.access.buckets.BucketAccess;
import dev.millrace.base.Backoff;
import dev.millrace.base.spill.ScratchFile;
import dev.millrace.delivery.kinesis.KinesisRecords;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.delivery.spi.Batch;
import dev.millrace.delivery.spi.RetryPolicy;
import dev.millrace.firehose.model.BucketSettings;
import dev.millrace.firehose.model.Configuration;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.Settings;
import dev.millrace.firehose.output.Bucket;
import dev.millrace.firehose.output.BufferKind;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** A batch together with the settings that were pinned for it. This is what a {@link Destination} makes its tasks from. */
public final class PinnedBatch {
    /** The pauses between retries, as AWS documents them for HTTP endpoints. */
    public static final Backoff BACKOFF = new Backoff(1000, 120_000, 0.15);

    private static final String ENCRYPTION = "EncryptionConfiguration";

    private final Batch batch;
    private final PinnedConfig config;
    private final DeliveryStream stream;
    private final Settings bucketSettings;
    private final Bucket bucket;
    private final Path scratch;

    public PinnedBatch(Batch batch, DeliveryStream stream, BucketAccess buckets, Path scratch) {
        this.batch = batch;
        this.config = PinnedConfig.parse(requireNonNull(batch.pinnedConfig()));
        this.stream = stream;
        // The key and the role are always the latest, since a wrong one may be what holds the batch up.
        this.bucketSettings = config.bucket()
                .with(ENCRYPTION, stream.destination().bucketJson().member(ENCRYPTION))
                .withText("RoleARN", stream.destination().bucket().roleArn());
        this.bucket = new Bucket(buckets, bucketSettings.as(BucketSettings.class), stream.arn(), config.version());
        this.scratch = scratch;
    }

    public Batch batch() {
        return batch;
    }

    public PinnedConfig config() {
        return config;
    }

    /** The bucket of the error output, and of the data if that goes to S3. */
    public Bucket bucket() {
        return bucket;
    }

    public Settings bucketSettings() {
        return bucketSettings;
    }

    /** Returns the unfinished parts that hold records for the destination, and not errors of the processors. */
    public List<Batch.Part> parts() {
        return batch.parts().stream()
                .filter(part -> !BufferKind.ERRORS.includes(part.buffer()))
                .toList();
    }

    /** Returns the policy that the stream's current RetryOptions give. */
    public RetryPolicy retryPolicy(RetryPolicy.Classifier classifier, Backoff backoff, boolean countsWaiting) {
        Configuration current = stream.destination();
        return new RetryPolicy(
                classifier, current.retryTime(), current.buffering().interval(), backoff, countsWaiting);
    }

    /**
     * Returns an id that a record has at every attempt, and that no other record ever has. Positions repeat after a restore, so the
     * id includes that of the batch. A batch that is known by its number keeps the shorter ids that it may have sent already.
     */
    public String idOf(SourceRecord record) {
        if (stream.input().stream() != null) {
            return batch.knownByNumber() ? sourceIdOf(record) : batch.id() + "-" + sourceIdOf(record);
        }
        return (batch.knownByNumber() ? stream.id() : batch.id()) + "-"
                + record.shard().index() + "-" + record.position() + ".0";
    }

    /** Names a record in the error output. As on AWS, one from a Kinesis stream is named by its sequence number. */
    public String sourceIdOf(SourceRecord record) {
        return stream.input().stream() == null
                ? idOf(record)
                : KinesisRecords.sequenceNumber(record) + "." + requireNonNullElse(record.subSequenceNumber(), 0);
    }

    public ScratchFile newScratchFile() throws IOException {
        return new ScratchFile(scratch);
    }
}
