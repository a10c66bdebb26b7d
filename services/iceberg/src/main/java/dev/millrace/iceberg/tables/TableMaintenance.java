package dev.millrace.iceberg.tables;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.base.Reason;
import dev.millrace.objects.Buckets;
import dev.millrace.objects.ObjectId;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.relocated.com.google.common.util.concurrent.MoreExecutors;
import org.apache.iceberg.util.LocationUtil;
import org.apache.iceberg.util.PropertyUtil;
import org.apache.iceberg.util.SnapshotUtil;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a delivery's table from growing by anything but its rows. The table's own properties overrule its defaults. */
final class TableMaintenance {
    private static final Logger LOG = LoggerFactory.getLogger(TableMaintenance.class);

    private static final long SNAPSHOT_AGE_MILLIS = Duration.ofDays(1).toMillis();
    private static final int FEWEST_SNAPSHOTS = 10;
    private static final int OLD_METADATA_FILES = 10;

    // A busy stream commits every few seconds, and every reader loads the list of all snapshots.
    private static final int MOST_SNAPSHOTS = 500;

    // Expiry is a commit of its own, so it waits until it is worth one.
    private static final int SNAPSHOTS_PER_EXPIRY = 10;

    private final BaseTable table;
    private final Buckets buckets;
    private final List<String> directories;

    interface Chore {
        void run() throws IOException;
    }

    /** It notes the table's directories at once, since an attempt that fails may find the table gone. */
    TableMaintenance(BaseTable table, Buckets buckets) {
        this.table = table;
        this.buckets = buckets;
        String data = table.properties().getOrDefault(TableProperties.WRITE_DATA_LOCATION, table.location() + "/data");
        this.directories = List.of(
                LocationUtil.stripTrailingSlash(data) + "/", table.operations().metadataFileLocation(""));
    }

    /** Stands in for Iceberg's own pools, whose threads would outlive a server that is embedded in another program. */
    static ExecutorService onThisThread() {
        return MoreExecutors.newDirectExecutorService();
    }

    /** Returns the properties that make a catalog delete old metadata files, unless the table's owner has decided on that. */
    static Map<String, String> defaultsFor(Map<String, String> properties) {
        if (!mayDelete(properties) || properties.containsKey(TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED)) {
            return Map.of();
        }
        return Map.of(
                TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED,
                "true",
                TableProperties.METADATA_PREVIOUS_VERSIONS_MAX,
                properties.getOrDefault(
                        TableProperties.METADATA_PREVIOUS_VERSIONS_MAX, Integer.toString(OLD_METADATA_FILES)));
    }

    /** A table that forbids it may share its files with others, as the branches and tags of a Nessie catalog do. */
    static boolean mayDelete(Map<String, String> properties) {
        return PropertyUtil.propertyAsBoolean(properties, TableProperties.GC_ENABLED, true);
    }

    /** A catalog may keep expiry to itself, and credentials may not allow deleting. Neither must hold up the rows. */
    void tryTo(String action, Chore chore) {
        try {
            chore.run();
        } catch (IOException | RESTException | CommitFailedException | UncheckedIOException e) {
            LOG.warn("Cannot {} {}: {}", action, table.name(), Reason.of(e));
        } catch (RuntimeException e) {
            LOG.warn("Cannot {} {}", action, table.name(), Reason.traceOf(e));
        }
    }

    /**
     * Call it after a commit. Iceberg stamps snapshots with real time, so their age is measured from the newest of them, and
     * not by the service's clock.
     */
    void expireSnapshots(boolean wroteDefaultAge) {
        TableMetadata metadata = table.operations().current();
        long[] times = StreamSupport.stream(SnapshotUtil.currentAncestors(table).spliterator(), false)
                .mapToLong(Snapshot::timestampMillis)
                .toArray();
        if (times.length == 0 || !mayDelete(metadata.properties()) || isOnS3Tables()) {
            return;
        }
        long age = metadata.propertyAsLong(TableProperties.MAX_SNAPSHOT_AGE_MS, SNAPSHOT_AGE_MILLIS);
        boolean ownersAge = metadata.properties().containsKey(TableProperties.MAX_SNAPSHOT_AGE_MS)
                && !(age == SNAPSHOT_AGE_MILLIS && wroteDefaultAge);
        long before = !ownersAge && times.length > MOST_SNAPSHOTS
                ? Math.max(times[0] - age, times[MOST_SNAPSHOTS - 1])
                : times[0] - age;
        int kept = metadata.propertyAsInt(TableProperties.MIN_SNAPSHOTS_TO_KEEP, FEWEST_SNAPSHOTS);
        SnapshotRef main = metadata.ref(SnapshotRef.MAIN_BRANCH);
        // Iceberg lets the branch's own settings overrule the table's.
        long branchBefore = main.maxSnapshotAgeMs() == null ? before : times[0] - main.maxSnapshotAgeMs();
        long due = LongStream.of(times)
                .skip(requireNonNullElse(main.minSnapshotsToKeep(), kept))
                .filter(time -> time < branchBefore)
                .count();
        if (due >= SNAPSHOTS_PER_EXPIRY) {
            table.expireSnapshots()
                    .planWith(onThisThread())
                    .executeDeleteWith(onThisThread())
                    .expireOlderThan(before)
                    .retainLast(kept)
                    .commit();
        }
    }

    /** That service expires snapshots by its own settings. It gives each table a bucket with a suffix that S3 reserves. */
    private boolean isOnS3Tables() {
        return table.location().matches("s3://[^/]+--table-s3(/.*)?");
    }

    /** Deletes the files of attempts that the table's marks show to have lost. */
    void deleteRivals(Predicate<ObjectId> isRival) throws IOException {
        if (mayDelete(table.properties())) {
            delete(isRival);
        }
    }

    /** For an attempt that is known not to be in any table, and never to be. */
    void deleteFilesOf(AttemptId failed) throws IOException {
        delete(failed::wrote);
    }

    private void delete(Predicate<ObjectId> chosen) throws IOException {
        for (String location : directories) {
            ObjectId directory = ObjectId.parse(location);
            buckets.discardUnfinished(directory, chosen);
            buckets.forEach(directory, file -> {
                if (chosen.test(file)) {
                    buckets.delete(file);
                }
            });
        }
    }
}
