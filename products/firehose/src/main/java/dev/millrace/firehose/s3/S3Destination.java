package dev.millrace.firehose.s3;

import dev.millrace.base.DestinationException;
import dev.millrace.base.Reason;
import dev.millrace.base.spill.ScratchFile;
import dev.millrace.delivery.engine.Batch;
import dev.millrace.firehose.destination.ColumnarMemory;
import dev.millrace.firehose.destination.DeliveryAttempt;
import dev.millrace.firehose.destination.Destination;
import dev.millrace.firehose.destination.Tries;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.firehose.model.Settings;
import dev.millrace.firehose.output.Bucket;
import dev.millrace.firehose.output.BufferKind;
import dev.millrace.firehose.output.ErrorReport;
import dev.millrace.firehose.output.Failure;
import dev.millrace.firehose.output.ObjectNames;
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
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes each part of a batch as one object. Its key comes from the intent, so a replay finds it or writes it again. */
final class S3Destination implements Destination {
    private static final Logger LOG = LoggerFactory.getLogger(S3Destination.class);

    private final DeliveryStream stream;
    private final BufferSelector router;
    private final Metastore metastore;
    private final ColumnarMemory memory;
    private final Helpers helpers;
    private final Runnable namesCheck;
    private String lastRoundingFlaw = "";

    S3Destination(
            DeliveryStream stream,
            BufferSelector router,
            Metastore metastore,
            ColumnarMemory memory,
            Helpers helpers,
            Runnable namesCheck) {
        this.helpers = helpers;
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

    /** A stream that runs keeps its columns, as a channel does. */
    private void warnOfRounding(String flaw) {
        if (!flaw.equals(lastRoundingFlaw)) {
            lastRoundingFlaw = flaw;
            LOG.warn("delivery={} writes a column as a double, and not as a decimal: {}", stream.arn(), flaw);
        }
    }

    @Override
    public void deliver(DeliveryAttempt shipment) throws IOException {
        ObjectFormat format = formatOf(shipment);
        helpers.forEach(shipment.parts(), part -> {
            if (BufferKind.PARTITION.includes(part.buffer())) {
                deliverPartition(shipment, part, format);
            } else {
                write(shipment, part, format);
            }
            part.finish();
        });
    }

    @Override
    public void findFinished(DeliveryAttempt shipment) throws IOException {
        Bucket bucket = shipment.bucket();
        for (Batch.Part part : shipment.parts()) {
            if (bucket.holds(objectOf(shipment, part, formatOf(shipment)))) {
                part.finish();
                continue;
            }
            withdrawMisfits(shipment, part);
            if (bucket.holds(bucket.errorsOf(Failure.METADATA, part.time(), part.id()))) {
                part.finish();
            }
        }
    }

    @Override
    public void abandon(DeliveryAttempt shipment) throws IOException {
        for (Batch.Part part : shipment.parts()) {
            shipment.bucket().holds(objectOf(shipment, part, formatOf(shipment)));
        }
    }

    /** Records choose the prefix, so one that cannot be written must not hold up the stream for ever. */
    private void deliverPartition(DeliveryAttempt shipment, Batch.Part part, ObjectFormat format) throws IOException {
        try (ErrorReport undelivered = shipment.report(Failure.METADATA, part.time(), part.id())) {
            if (undelivered.wasWritten()) {
                withdrawMisfits(shipment, part);
                return;
            }
            try {
                write(shipment, part, format);
            } catch (DestinationException e) {
                Tries tries = shipment.triesOf(part.id());
                Duration retryTime = ExtendedS3Settings.of(stream.destination().settings())
                        .dynamicPartitioningConfiguration()
                        .retryOptions()
                        .duration();
                // In a local bucket, the prefix may run through a file, which waiting does not change.
                if (!tries.noteFailure(shipment.nowMillis(), shipment.nowMillis(), retryTime)
                        && !(e.getCause() instanceof FileAlreadyExistsException)) {
                    throw e;
                }
                if (!shipment.bucket().holds(objectOf(shipment, part, format))) {
                    Failure failure = new Failure(
                                    Failure.METADATA,
                                    "DynamicPartitioning.DeliveryFailed",
                                    Reason.of(e).detail())
                            .after(tries.failures());
                    shipment.forEach(part, record -> undelivered.add(record, failure));
                    undelivered.commit();
                    withdrawMisfits(shipment, part);
                }
            }
        }
    }

    /** The errors are written first, so an object that exists stands for the whole part. */
    private void write(DeliveryAttempt shipment, Batch.Part part, ObjectFormat format) throws IOException {
        Bucket bucket = shipment.bucket();
        ObjectId object = objectOf(shipment, part, format);
        Conversion conversion = format.conversion();
        if (shipment.batch().isReplay() && bucket.holds(object)) {
            return;
        }
        if (conversion == null) {
            bucket.write(object, shipment.batch(), out -> shipment.writeRecords(part, out));
            return;
        }
        // The file waits on disk, so that a slow bucket keeps no memory from other streams.
        try (ScratchFile file = shipment.newScratchFile();
                ErrorReport errors = shipment.report(Failure.CONVERSION, part.time(), part.id())) {
            boolean anyRow;
            try (ColumnarMemory.Share heap = memory.share()) {
                anyRow = conversion.convert(shipment, part, file.out(), errors, heap.take());
            }
            errors.commit();
            if (anyRow) {
                bucket.writeAsIs(object, conversion.contentEncoding(), shipment.batch(), file::copyTo);
            }
        }
    }

    /** For a part whose records are all reported anew, or converted anew. */
    private static void withdrawMisfits(DeliveryAttempt shipment, Batch.Part part) throws IOException {
        ObjectId misfits = shipment.bucket().errorsOf(Failure.CONVERSION, part.time(), part.id());
        if (shipment.bucket().holds(misfits)) {
            shipment.bucket().delete(misfits, shipment.batch());
        }
    }

    private ObjectFormat formatOf(DeliveryAttempt shipment) {
        return ObjectFormat.of(shipment.terms().bucket(), shipment.bucket(), stream.arn());
    }

    private static ObjectId objectOf(DeliveryAttempt shipment, Batch.Part part, ObjectFormat format) {
        ObjectNames names = shipment.bucket().names();
        return BufferKind.PARTITION
                .restOf(part)
                .map(partition -> names.ofPartition(partition, part.time(), part.id(), format.extension()))
                .orElseGet(() -> names.ofData(part.time(), part.id(), format.extension()));
    }

    private Optional<TableColumns> columns(Consumer<String> onRoundingFlaw) {
        return Conversion.of(stream.destination().settings(), stream.arn())
                .map(conversion -> conversion.columnsIn(metastore, onRoundingFlaw));
    }
}
