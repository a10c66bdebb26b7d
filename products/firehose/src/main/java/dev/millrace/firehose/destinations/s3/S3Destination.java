package dev.millrace.firehose.destinations.s3;

import static java.util.Objects.requireNonNull;

import dev.millrace.base.Backoff;
import dev.millrace.base.BadRecordException;
import dev.millrace.base.DestinationException;
import dev.millrace.base.Reason;
import dev.millrace.delivery.sinks.ColumnarMemory;
import dev.millrace.delivery.sinks.ObjectSink;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.delivery.spi.ErrorOutput;
import dev.millrace.delivery.spi.OutputBucket;
import dev.millrace.delivery.spi.RecordError;
import dev.millrace.delivery.spi.RetryPolicy;
import dev.millrace.delivery.spi.SinkFailure;
import dev.millrace.delivery.spi.SinkTask;
import dev.millrace.delivery.spi.Slice;
import dev.millrace.firehose.destinations.Destination;
import dev.millrace.firehose.destinations.PinnedBatch;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.firehose.model.Settings;
import dev.millrace.firehose.output.Bucket;
import dev.millrace.firehose.output.BufferKind;
import dev.millrace.firehose.output.DelimitedFormat;
import dev.millrace.firehose.output.ErrorLines;
import dev.millrace.firehose.output.FirehoseErrorOutput;
import dev.millrace.firehose.processing.BufferSelector;
import dev.millrace.glue.catalog.Metastore;
import dev.millrace.objects.ObjectId;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes each part of a batch as one object. Its key comes from the intent, so a replay finds it or writes it again. */
final class S3Destination implements Destination {
    private static final Logger LOG = LoggerFactory.getLogger(S3Destination.class);

    private final DeliveryStream stream;
    private final BufferSelector router;
    private final Metastore metastore;
    private final ColumnarMemory memory;

    private final Runnable namesCheck;
    private String lastRoundingFlaw = "";

    S3Destination(
            DeliveryStream stream,
            BufferSelector router,
            Metastore metastore,
            ColumnarMemory memory,
            Runnable namesCheck) {
        this.stream = stream;
        this.router = router;
        this.metastore = metastore;
        this.memory = memory;
        this.namesCheck = namesCheck;
    }

    @Override
    public void verify() {
        namesCheck.run();
        List<String> problems = new ArrayList<>();
        columns(problems::add).map(TableColumns::problem).ifPresent(problems::add);
        if (!problems.isEmpty()) {
            throw FirehoseErrors.invalid(
                    "The table of SchemaConfiguration cannot be used for data format conversion. " + problems.get(0));
        }
    }

    @Override
    public BufferSelector router() {
        return router;
    }

    @Override
    public Settings pin() {
        return columns(this::warnOfRounding).map(TableColumns::pinned).orElseGet(Destination.super::pin);
    }

    /** A running stream goes on with such a column, as a channel does, so this only warns. */
    private void warnOfRounding(String flaw) {
        if (!flaw.equals(lastRoundingFlaw)) {
            lastRoundingFlaw = flaw;
            LOG.warn("delivery={} writes a column as a double, and not as a decimal: {}", stream.arn(), flaw);
        }
    }

    @Override
    public List<SinkTask> tasksOf(PinnedBatch batch) {
        Bucket bucket = batch.bucket();
        ObjectFormat objects = ObjectFormat.of(batch.config().bucket(), bucket, stream.arn());
        Conversion conversion = objects.conversion();
        OutputBucket output = conversion == null ? bucket.output() : bucket.uncompressed(conversion.contentEncoding());
        ObjectSink.Format format = conversion == null
                ? new DelimitedFormat(batch.config().delimits(), null)
                : conversion.formatFor(batch, memory);
        ErrorOutput errors = new Errors(batch, conversion);
        return batch.parts().stream()
                .map(part -> {
                    Optional<String> partition = BufferKind.PARTITION.restOf(part);
                    ObjectId object = partition
                            .map(prefix ->
                                    bucket.names().ofPartition(prefix, part.time(), part.id(), objects.extension()))
                            .orElseGet(() -> bucket.names().ofData(part.time(), part.id(), objects.extension()));
                    RetryPolicy retries = partition.isPresent() ? partitionRetries() : RetryPolicy.NEVER_GIVE_UP;
                    return new SinkTask(
                            part.id(), List.of(part), new ObjectSink(output, object, format), errors, retries);
                })
                .toList();
    }

    /** Records choose a partition's prefix, so a prefix that cannot be written must not hold up the stream for ever. */
    private RetryPolicy partitionRetries() {
        Duration retryTime = ExtendedS3Settings.of(stream.destination().settings())
                .dynamicPartitioningConfiguration()
                .retryOptions()
                .duration();
        return new RetryPolicy(
                S3Destination::classifyForPartition, retryTime, null, new Backoff(1000, 60_000, 0), false);
    }

    private static @Nullable SinkFailure classifyForPartition(IOException failure) {
        if (!(failure instanceof DestinationException)) {
            return null;
        }
        Reason reason = Reason.of(failure);
        // In a local bucket, the prefix may run through a file, which waiting does not change.
        SinkFailure.Kind kind = failure.getCause() instanceof FileAlreadyExistsException
                ? SinkFailure.Kind.PERMANENT
                : SinkFailure.Kind.OUTAGE;
        return new SinkFailure(
                kind,
                new RecordError(ErrorLines.METADATA, "DynamicPartitioning.DeliveryFailed", reason.detail()),
                reason);
    }

    /** Takes the records that cannot be converted, and those of a partition that cannot be written. */
    private static final class Errors extends FirehoseErrorOutput {
        private final Bucket bucket;
        private final @Nullable Conversion conversion;
        private final @Nullable TableColumns columns;

        Errors(PinnedBatch batch, @Nullable Conversion conversion) {
            super(batch.bucket());
            this.bucket = batch.bucket();
            this.conversion = conversion;
            this.columns =
                    conversion == null ? null : TableColumns.of(batch.config().pinned());
        }

        @Override
        public RecordError errorOf(SourceRecord record, BadRecordException rejection) {
            return requireNonNull(conversion).errorOf(record, requireNonNull(columns), rejection);
        }

        @Override
        public List<ErrorObject> objectsOfRejected(Slice slice) {
            return conversion == null
                    ? List.of()
                    : List.of(bucket.errorsOf(ErrorLines.CONVERSION, slice.time(), slice.id()));
        }

        @Override
        public @Nullable ErrorObject objectOfUndelivered(Slice slice) {
            return BufferKind.PARTITION.includes(slice.parts().get(0).buffer())
                    ? bucket.errorsOf(ErrorLines.METADATA, slice.time(), slice.id())
                    : null;
        }

        /** The columns are pinned. */
        @Override
        public boolean rejectionsMayChange() {
            return false;
        }
    }

    private Optional<TableColumns> columns(Consumer<String> onRoundingFlaw) {
        return Conversion.of(stream.destination().settings(), stream.arn())
                .map(conversion -> conversion.columnsIn(metastore, onRoundingFlaw));
    }
}
