package dev.millrace.delivery.firehose.iceberg;

import static java.util.stream.Collectors.groupingBy;

import dev.millrace.delivery.engine.Batch;
import dev.millrace.delivery.engine.TableBatch;
import dev.millrace.delivery.firehose.destination.ColumnarMemory;
import dev.millrace.delivery.firehose.destination.Destination;
import dev.millrace.delivery.firehose.destination.Retrying;
import dev.millrace.delivery.firehose.destination.Shipment;
import dev.millrace.delivery.firehose.destination.Tries;
import dev.millrace.delivery.firehose.model.Configuration;
import dev.millrace.delivery.firehose.model.DeliveryStream;
import dev.millrace.delivery.firehose.model.FirehoseErrors;
import dev.millrace.delivery.firehose.model.Settings;
import dev.millrace.delivery.firehose.output.Bucket;
import dev.millrace.delivery.firehose.output.ErrorReport;
import dev.millrace.delivery.firehose.output.Failure;
import dev.millrace.delivery.firehose.processing.Router;
import dev.millrace.delivery.scheduling.Reasons;
import dev.millrace.lake.BadRecordException;
import dev.millrace.lake.UnusableDestinationException;
import dev.millrace.lake.buckets.WriteOptions;
import dev.millrace.lake.tables.DeliveryTable;
import dev.millrace.lake.tables.Lake;
import dev.millrace.lake.tables.TableName;
import dev.millrace.lake.tables.Warehouse;
import java.io.IOException;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.services.firehose.model.DestinationTableConfiguration;

/** Appends each table's share of a batch in one commit, which the table counts, so that a replay adds nothing. */
final class IcebergDestination implements Destination {
    private static final Logger LOG = LoggerFactory.getLogger(IcebergDestination.class);

    private final DeliveryStream stream;
    private final Tables tables;
    private final Lake lake;
    private final ColumnarMemory memory;
    private final Retrying retrying;

    IcebergDestination(DeliveryStream stream, Tables tables, Lake lake, ColumnarMemory memory) {
        this.stream = stream;
        this.tables = tables;
        this.lake = lake;
        this.memory = memory;
        this.retrying = new Retrying(stream.destination(), lake.clock());
    }

    @Override
    public void verify() {
        Warehouse warehouse = tables.warehouse();
        FirehoseErrors.require(
                warehouse.scope().account().equals(stream.arn().scope().account()),
                "The catalog is another account's.");
        for (DestinationTableConfiguration listed : tables.listed()) {
            Bucket bucket = bucketFor(
                    new TableName(warehouse, listed.destinationDatabaseName(), listed.destinationTableName()),
                    tables,
                    stream.destination().bucket(),
                    1);
            bucket.verify(bucket.compression().extension());
        }
    }

    @Override
    public Router router() {
        return tables;
    }

    @Override
    public Settings pin() {
        return tables.pinned();
    }

    @Override
    public void deliver(Shipment shipment) throws IOException {
        for (Share share : sharesOf(shipment)) {
            share.deliver();
            share.parts.forEach(Batch.Part::finish);
        }
    }

    /** A commit without rows takes the batch's number, after which its files can be deleted safely. */
    @Override
    public void abandon(Shipment shipment) throws IOException {
        for (Share share : sharesOf(shipment)) {
            share.append(intake -> {});
        }
    }

    private List<Share> sharesOf(Shipment shipment) {
        Tables pinned = new Tables(shipment.terms().pinned());
        return shipment.parts().stream()
                .collect(groupingBy(pinned::of, LinkedHashMap::new, Collectors.toList()))
                .entrySet()
                .stream()
                .map(share -> new Share(
                        shipment,
                        share.getKey(),
                        share.getValue(),
                        bucketFor(
                                share.getKey(),
                                pinned,
                                shipment.bucketSettings(),
                                shipment.terms().version())))
                .toList();
    }

    private Bucket bucketFor(TableName table, Tables among, Settings bucket, long version) {
        Settings settings = among.errorPrefixOf(table)
                .map(prefix -> bucket.withText("ErrorOutputPrefix", prefix))
                .orElse(bucket);
        return new Bucket(lake, settings, stream.arn(), version);
    }

    /** The parts of a batch that are for one table. */
    private final class Share {
        private final Shipment shipment;
        private final TableName table;
        private final List<Batch.Part> parts;
        private final Bucket errors;

        Share(Shipment shipment, TableName table, List<Batch.Part> parts, Bucket errors) {
            this.shipment = shipment;
            this.table = table;
            this.parts = parts;
            this.errors = errors;
        }

        /** An object of all the records, once they are given up, takes the place of that of the misfits. */
        void deliver() throws IOException {
            try (ErrorReport undelivered = report("undelivered");
                    ErrorReport misfits = report("misfits")) {
                if (!undelivered.isKnownToBeWritten()) {
                    Failure failure = tryAppend();
                    if (failure == null) {
                        return;
                    }
                    LOG.warn("delivery={} gives up a batch for {}: {}", stream.arn(), table, failure.message());
                    for (Batch.Part part : parts) {
                        shipment.forEach(part, record -> undelivered.add(record, failure));
                    }
                    undelivered.commit();
                }
                misfits.withdraw();
            }
        }

        /** Returns why the records are given up, or null if they are in the table. */
        private @Nullable Failure tryAppend() throws IOException {
            long begun = retrying.now();
            try {
                append(this::feed);
                retrying.noteSuccess();
                return null;
            } catch (UnusableDestinationException e) {
                return Tables.failure("NoSuchTable", Reasons.of(e));
            } catch (IOException | RuntimeException e) {
                shipment.batch().checkWanted();
                Retrying.waitIfDenied(e);
                Tries tries = shipment.triesOf(table.toString());
                retrying.giveUpOrRetry(tries, begun, shipment.batch().time().toEpochMilli(), Reasons.of(e));
                // The last commit may have landed although its reply did not.
                return target().isKnownToHave(shipment.batch().number())
                        ? null
                        : Tables.failure("CommitFailed", Reasons.of(e)).after(tries.failures());
            }
        }

        /** The misfits are written before the commit. The table may have changed since an earlier attempt found others. */
        private void feed(DeliveryTable.Intake intake) throws IOException {
            try (ErrorReport misfits = report("misfits")) {
                for (Batch.Part part : parts) {
                    shipment.forEach(part, record -> {
                        try {
                            intake.add(record.data());
                        } catch (BadRecordException e) {
                            misfits.add(record, Tables.failure(codeOf(e), String.valueOf(e.getMessage())));
                        }
                    });
                }
                misfits.replace();
            }
        }

        void append(TableBatch.Feeder feeder) throws IOException {
            // The share of the heap is taken only once the catalog has answered, and is held until the files are whole.
            try (ColumnarMemory.Share heap = memory.share()) {
                TableBatch.Feeder withHeap = intake -> {
                    heap.take();
                    feeder.feed(intake);
                };
                target().append(new TableBatch(shipment.batch(), table, withHeap, heap::close));
            }
        }

        private DeliveryTable target() {
            return DeliveryTable.ofAnother(
                    lake.asRole(
                            Configuration.roleOf(stream.destination().settings()),
                            stream.arn().scope()),
                    table,
                    stream.id(),
                    new WriteOptions(null, null, errors.kmsKey()));
        }

        private ErrorReport report(String kind) {
            Batch batch = shipment.batch();
            Instant time = parts.stream()
                    .map(Batch.Part::time)
                    .min(Comparator.naturalOrder())
                    .orElseThrow();
            return new ErrorReport(
                    errors,
                    errors.errorsOf(Tables.ERROR_TYPE, time, batch.id() + "/" + table + "/" + kind),
                    batch,
                    lake);
        }
    }

    private static String codeOf(BadRecordException misfit) {
        return switch (misfit.code()) {
            case MISSING_REQUIRED_FIELD -> "MissingColumnWithinRecord";
            case SCHEMA_MISMATCH -> "MalformedFieldWithinRecord";
            default -> "InvalidPayload";
        };
    }
}
