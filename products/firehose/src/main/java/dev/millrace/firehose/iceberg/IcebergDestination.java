package dev.millrace.firehose.iceberg;

import static java.util.stream.Collectors.groupingBy;

import dev.millrace.access.Access;
import dev.millrace.access.Actor;
import dev.millrace.access.buckets.BucketAccess;
import dev.millrace.base.BadRecordException;
import dev.millrace.base.DestinationException;
import dev.millrace.base.Reason;
import dev.millrace.base.metrics.Amount;
import dev.millrace.delivery.engine.Batch;
import dev.millrace.delivery.engine.TableBatch;
import dev.millrace.delivery.scheduling.RetryLater;
import dev.millrace.firehose.destination.ColumnarMemory;
import dev.millrace.firehose.destination.DeliveryAttempt;
import dev.millrace.firehose.destination.Destination;
import dev.millrace.firehose.destination.Retrying;
import dev.millrace.firehose.destination.Tries;
import dev.millrace.firehose.model.BucketSettings;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.firehose.model.Settings;
import dev.millrace.firehose.output.Bucket;
import dev.millrace.firehose.output.ErrorReport;
import dev.millrace.firehose.output.Failure;
import dev.millrace.firehose.processing.BufferSelector;
import dev.millrace.iceberg.catalog.Catalogs;
import dev.millrace.iceberg.catalog.TableAbsentException;
import dev.millrace.iceberg.catalog.TableName;
import dev.millrace.iceberg.catalog.Warehouse;
import dev.millrace.iceberg.tables.DeliveryTable;
import dev.millrace.iceberg.tables.PendingCleanup;
import dev.millrace.iceberg.tables.TableAppend;
import dev.millrace.iceberg.tables.UserTable;
import dev.millrace.objects.ObjectId;
import dev.millrace.objects.WriteOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.services.firehose.model.DestinationTableConfiguration;

/** Appends each table's share of a batch in one commit, which the table marks, so that a replay adds nothing. */
final class IcebergDestination implements Destination {
    private static final Logger LOG = LoggerFactory.getLogger(IcebergDestination.class);

    // Each wait for a table holds up the stream, so wrong names may cause only one in this time.
    private static final long MILLIS_BETWEEN_WAITS = Duration.ofHours(1).toMillis();

    private final DeliveryStream stream;
    private final Tables tables;
    private final Catalogs catalogs;
    private final BucketAccess buckets;
    private final Access access;
    private final Path scratch;
    private final InstantSource clock;
    private final ColumnarMemory memory;
    private final Retrying retrying;

    // The tables that have been there. Only a table that exists gets in, which bounds it.
    private final Set<TableName> found = new HashSet<>();
    private final PendingCleanup leftovers = new PendingCleanup();
    private long waitsForUnknownFromMillis = Long.MIN_VALUE;

    IcebergDestination(
            DeliveryStream stream,
            Tables tables,
            Catalogs catalogs,
            BucketAccess buckets,
            Access access,
            Path scratch,
            InstantSource clock,
            ColumnarMemory memory) {
        this.stream = stream;
        this.tables = tables;
        this.catalogs = catalogs;
        this.buckets = buckets;
        this.access = access;
        this.scratch = scratch;
        this.clock = clock;
        this.memory = memory;
        this.retrying = new Retrying(stream.destination(), clock);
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
                    stream.destination().bucketJson(),
                    1);
            bucket.verify(bucket.compression().extension());
        }
    }

    @Override
    public BufferSelector router() {
        return tables;
    }

    @Override
    public Settings pin() {
        return tables.pinned();
    }

    @Override
    public void deliver(DeliveryAttempt shipment) throws IOException {
        RetryLater forAbsentTable = null;
        for (Share share : sharesOf(shipment)) {
            try {
                share.deliver();
                share.parts.forEach(Batch.Part::finish);
            } catch (RetryLater e) {
                if (!share.absent) {
                    throw e;
                }
                // The other tables get their records meanwhile, and the retry times of absent ones run side by side.
                forAbsentTable = e;
            }
        }
        if (forAbsentTable != null) {
            throw forAbsentTable;
        }
    }

    @Override
    public void abandon(DeliveryAttempt shipment) throws IOException {
        for (Share share : sharesOf(shipment)) {
            try {
                if (!share.table.table().isEmpty()) {
                    TableBatch.toAbandon(shipment.batch(), share.table).abandonIn(share.target());
                }
            } catch (TableAbsentException e) {
                LOG.debug("delivery={} finds no table to clean up", stream.arn());
            } catch (DestinationException e) {
                throw new DestinationException(share.reasonOf(e));
            }
        }
    }

    private List<Share> sharesOf(DeliveryAttempt shipment) {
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
        return new Bucket(buckets, settings.as(BucketSettings.class), stream.arn(), version);
    }

    /** The parts of a batch that are for one table. */
    private final class Share {
        private final DeliveryAttempt shipment;
        private final TableName table;
        private final List<Batch.Part> parts;
        private final Bucket errors;
        private boolean absent;

        Share(DeliveryAttempt shipment, TableName table, List<Batch.Part> parts, Bucket errors) {
            this.shipment = shipment;
            this.table = table;
            this.parts = parts;
            this.errors = errors;
        }

        /** An object of all the records, once they are given up, takes the place of that of the misfits. */
        void deliver() throws IOException {
            try (ErrorReport undelivered = report("undelivered");
                    ErrorReport misfits = report("misfits")) {
                // An object that exists is not written again, so its records are then only counted.
                Failure failure = undelivered.isKnownToBeWritten()
                        ? Tables.failure("CommitFailed", "An earlier attempt gave the records up")
                        : tryAppend();
                if (failure == null) {
                    return;
                }
                LOG.warn("delivery={} gives up a batch for {}: {}", stream.arn(), loggedName(), failure.code());
                for (Batch.Part part : parts) {
                    shipment.forEach(part, record -> undelivered.add(record, failure));
                }
                undelivered.commit();
                misfits.withdraw();
            }
        }

        /** Returns why the records are given up, or null if they are in the table. Our own failures give up nothing. */
        private @Nullable Failure tryAppend() throws IOException {
            if (table.table().isEmpty()) {
                return Tables.failure("NoSuchTable", "No table is named");
            }
            long begun = retrying.now();
            try {
                append();
            } catch (DestinationException e) {
                return retryOrGiveUp(e, begun);
            }
            retrying.noteSuccess();
            found.add(table);
            return null;
        }

        private @Nullable Failure retryOrGiveUp(DestinationException failure, long begun) throws IOException {
            Batch batch = shipment.batch();
            batch.checkWanted();
            Retrying.waitIfDenied(failure);
            absent = failure instanceof TableAbsentException;
            // The name may be a wrong one, or that of a table which the catalog hides for now.
            boolean unknown = absent && isNamedOnlyByRecords();
            Reason reason = reasonOf(failure);
            if (unknown && !batch.isReplay() && retrying.now() < waitsForUnknownFromMillis) {
                return Tables.failure("NoSuchTable", reason.detail());
            }
            Tries tries = shipment.triesOf(table.toString());
            retrying.giveUpOrRetry(tries, begun, batch.time().toEpochMilli(), reason);
            if (unknown) {
                waitsForUnknownFromMillis = retrying.now() + MILLIS_BETWEEN_WAITS;
            }
            return abandonFindsItCommitted()
                    ? null
                    : Tables.failure(absent ? "NoSuchTable" : "CommitFailed", reason.detail())
                            .after(tries.failures());
        }

        /** Until a table has been seen to exist, its name is the content of a record, and stays out of the log. */
        private boolean isNamedOnlyByRecords() {
            return !tables.lists(table) && !found.contains(table);
        }

        private String loggedName() {
            return isNamedOnlyByRecords() ? "a table that records name" : table.toString();
        }

        private Reason reasonOf(DestinationException failure) {
            Reason reason = Reason.of(failure);
            return isNamedOnlyByRecords()
                    ? new Reason((absent ? "The catalog lacks " : "Cannot write to ") + loggedName(), reason.detail())
                    : reason;
        }

        /** The last commit may have landed although its reply did not, or may still be on its way. */
        private boolean abandonFindsItCommitted() throws IOException {
            try {
                return asTableBatch(intake -> Map.of(), () -> {}).abandonIn(target());
            } catch (DestinationException e) {
                return false;
            }
        }

        private void append() throws IOException {
            // The share of the heap is taken only once the catalog has answered, and is held until the files are whole.
            try (ColumnarMemory.Share heap = memory.share()) {
                TableBatch.Feeder withHeap = intake -> {
                    heap.take();
                    return feed(intake);
                };
                asTableBatch(withHeap, heap::close).appendTo(target());
            }
        }

        /** The misfits are written before the commit. The table may have changed since an earlier attempt found others. */
        private Map<String, Amount> feed(TableAppend intake) throws IOException {
            Amount.Counter refused = new Amount.Counter();
            try (ErrorReport misfits = report("misfits")) {
                for (Batch.Part part : parts) {
                    shipment.forEach(part, record -> {
                        try {
                            intake.add(record.data());
                        } catch (BadRecordException e) {
                            refused.add(record.data().remaining());
                            misfits.add(record, Tables.failure(codeOf(e), String.valueOf(e.getMessage())));
                        }
                    });
                }
                misfits.replace();
            }
            return refused.total().records() == 0 ? Map.of() : Map.of(Tables.ERROR_TYPE, refused.total());
        }

        private void recount(Map<String, Amount> refused) throws IOException {
            Batch batch = shipment.batch();
            // Records that were trimmed after their delivery would count as expired.
            for (Batch.Part part : batch.mayHaveExpired() ? List.<Batch.Part>of() : parts) {
                shipment.forEach(part, record -> {});
            }
            refused.forEach((type, amount) -> batch.ledger().refused(objectOf("misfits"), type, amount));
        }

        private TableBatch asTableBatch(TableBatch.Feeder feeder, Runnable onFilesWhole) {
            return new TableBatch(shipment.batch(), table, feeder, this::recount, onFilesWhole);
        }

        private DeliveryTable target() {
            Actor role = access.ofRole(
                    stream.destination().common().role(), stream.arn().scope());
            return new UserTable(
                    catalogs,
                    role,
                    scratch,
                    table,
                    isNamedOnlyByRecords() ? loggedName() : null,
                    stream.id(),
                    new WriteOptions(null, null, errors.kmsKey()),
                    leftovers);
        }

        private ErrorReport report(String kind) {
            return new ErrorReport(errors, objectOf(kind), shipment.batch(), scratch, clock);
        }

        private ObjectId objectOf(String kind) {
            Instant time = parts.stream()
                    .map(Batch.Part::time)
                    .min(Comparator.naturalOrder())
                    .orElseThrow();
            return errors.errorsOf(Tables.ERROR_TYPE, time, shipment.batch().id() + "/" + table + "/" + kind);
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
