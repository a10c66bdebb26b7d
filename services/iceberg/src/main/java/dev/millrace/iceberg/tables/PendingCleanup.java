package dev.millrace.iceberg.tables;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.iceberg.catalog.TableName;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/**
 * The batches whose failed attempts have left files, because their commits may still land or the files could not be deleted.
 * If such a batch is given up, the writer's next commit to the table makes it safe to delete them. It is kept in memory, and
 * belongs to one thread.
 */
public final class PendingCleanup {
    private static final int MAX_BATCHES_PER_TABLE = 10_000;

    private final Map<TableName, Set<UUID>> batches = new HashMap<>();

    void add(TableName table, UUID batch) {
        Set<UUID> ofTable = batches.computeIfAbsent(table, first -> new HashSet<>());
        if (ofTable.size() < MAX_BATCHES_PER_TABLE) {
            ofTable.add(batch);
        }
    }

    Set<UUID> take(TableName table) {
        return requireNonNullElse(batches.remove(table), Set.of());
    }
}
