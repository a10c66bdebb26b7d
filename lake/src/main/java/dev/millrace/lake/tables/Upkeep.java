package dev.millrace.lake.tables;

import dev.millrace.lake.buckets.Buckets;
import dev.millrace.lake.buckets.ObjectId;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.relocated.com.google.common.util.concurrent.MoreExecutors;
import org.apache.iceberg.util.LocationUtil;
import org.apache.iceberg.util.SnapshotUtil;

/** Keeps a delivery's table from growing by anything but its rows. */
record Upkeep(BaseTable table, Buckets buckets) {
    /** The table's own properties, which its owner may change. */
    static final Map<String, String> PROPERTIES = Map.of(
            TableProperties.MAX_SNAPSHOT_AGE_MS,
                    Long.toString(Duration.ofDays(1).toMillis()),
            TableProperties.MIN_SNAPSHOTS_TO_KEEP, "10",
            TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED, "true",
            TableProperties.METADATA_PREVIOUS_VERSIONS_MAX, "10");

    // A busy stream commits every few seconds, and every reader loads the list of all snapshots.
    private static final int MOST_SNAPSHOTS = 500;

    // Expiry is a commit of its own, so it waits until it is worth one.
    private static final int SNAPSHOTS_PER_EXPIRY = 10;

    /** Stands in for Iceberg's own pools, whose threads would outlive a server that is embedded in another program. */
    static ExecutorService onThisThread() {
        return MoreExecutors.newDirectExecutorService();
    }

    void expireSnapshots(long nowMillis) {
        TableMetadata metadata = table.operations().current();
        long[] times = StreamSupport.stream(SnapshotUtil.currentAncestors(table).spliterator(), false)
                .mapToLong(Snapshot::timestampMillis)
                .toArray();
        long byAge = nowMillis
                - metadata.propertyAsLong(
                        TableProperties.MAX_SNAPSHOT_AGE_MS, TableProperties.MAX_SNAPSHOT_AGE_MS_DEFAULT);
        long before = times.length > MOST_SNAPSHOTS ? Math.max(byAge, times[MOST_SNAPSHOTS - 1]) : byAge;
        int kept = metadata.propertyAsInt(
                TableProperties.MIN_SNAPSHOTS_TO_KEEP, TableProperties.MIN_SNAPSHOTS_TO_KEEP_DEFAULT);
        if (metadata.propertyAsBoolean(TableProperties.GC_ENABLED, true)
                && LongStream.of(times).skip(kept).filter(time -> time < before).count() >= SNAPSHOTS_PER_EXPIRY) {
            table.expireSnapshots()
                    .planWith(onThisThread())
                    .executeDeleteWith(onThisThread())
                    .expireOlderThan(before)
                    .commit();
        }
    }

    /** Deletes what the other attempts at a batch wrote. With the batch in the table, none of them can commit. */
    void deleteRivalsOf(Attempt winner) throws IOException {
        delete(dataDirectory(), winner::superseded);
        table.refresh();
        Set<String> reachable = new HashSet<>();
        for (Snapshot snapshot : table.snapshots()) {
            reachable.add(snapshot.manifestListLocation());
            snapshot.allManifests(table.io()).forEach(manifest -> reachable.add(manifest.path()));
        }
        delete(metadataDirectory(), file -> winner.isLaterThanOrWith(file) && !reachable.contains(file.toString()));
    }

    /** For an attempt that is known not to be in the table, and never to be. */
    void deleteFilesOf(Attempt failed) throws IOException {
        delete(dataDirectory(), failed::wrote);
        delete(metadataDirectory(), failed::wrote);
    }

    private void delete(ObjectId directory, Predicate<ObjectId> chosen) throws IOException {
        buckets.discardUnfinished(directory, chosen);
        buckets.forEach(directory, file -> {
            if (chosen.test(file)) {
                buckets.delete(file);
            }
        });
    }

    private ObjectId dataDirectory() {
        String directory =
                table.properties().getOrDefault(TableProperties.WRITE_DATA_LOCATION, table.location() + "/data");
        return ObjectId.parse(LocationUtil.stripTrailingSlash(directory) + "/");
    }

    private ObjectId metadataDirectory() {
        return ObjectId.parse(table.operations().metadataFileLocation(""));
    }
}
