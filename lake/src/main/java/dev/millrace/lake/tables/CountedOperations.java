package dev.millrace.lake.tables;

import java.util.Map;
import java.util.function.Function;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;

/** Makes each try of a commit, Iceberg's own retries included, check the writer's counter and move it on. */
record CountedOperations(TableOperations table, Attempt attempt, Function<Map<String, String>, Attempt> counter)
        implements TableOperations {
    /** The table holds the batch already. Iceberg neither retries after this nor deletes anything. */
    static final class AlreadyCommitted extends RuntimeException {}

    @Override
    public void commit(TableMetadata base, TableMetadata metadata) {
        // The catalog takes the commit only while base is current, so the check still holds when it does.
        if (counter.apply(base.properties()).batch() >= attempt.batch()) {
            throw new AlreadyCommitted();
        }
        table.commit(
                base,
                TableMetadata.buildFrom(metadata)
                        .setProperties(attempt.asProperties())
                        .build());
    }

    @Override
    public String metadataFileLocation(String fileName) {
        return table.metadataFileLocation(attempt.fileName(fileName));
    }

    @Override
    public TableMetadata current() {
        return table.current();
    }

    @Override
    public TableMetadata refresh() {
        return table.refresh();
    }

    @Override
    public FileIO io() {
        return table.io();
    }

    @Override
    public LocationProvider locationProvider() {
        return table.locationProvider();
    }
}
