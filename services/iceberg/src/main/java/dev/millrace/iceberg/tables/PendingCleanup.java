package dev.millrace.iceberg.tables;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.iceberg.catalog.TableName;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/**
 * Remembers the batches whose failed attempts left files behind, because a commit may still land or a deletion failed. If
 * such a batch is abandoned, its files can be deleted after the writer's next commit to the table. It belongs to one thread.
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
