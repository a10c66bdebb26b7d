package dev.millrace.iceberg.catalog;

import dev.millrace.access.Actor;
import dev.millrace.access.buckets.BucketAccess;
import dev.millrace.base.Reason;
import dev.millrace.objects.WriteOptions;
import dev.millrace.store.State;
import dev.millrace.wire.Permission;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens sessions with the embedded catalog or the external one. No Iceberg class is loaded before the first session.
 *
 * @param clients those of the external catalog, or null if the tables are in the embedded one
 */
public record Catalogs(
        State state, BucketAccess buckets, @Nullable CatalogClients clients) {
    private static final Logger LOG = LoggerFactory.getLogger(Catalogs.class);

    /** Throws a Refusal unless the actor has the permission. A server without credentials opens all tables to all accounts. */
    public static void authorize(Actor actor, Permission permission) {
        if (actor.isChecked()) {
            actor.require(permission);
        }
    }

    /** Opens a session that uses files with the actor's permissions. The caller must {@link #authorize} calls to the catalog. */
    public CatalogSession open(Warehouse warehouse, Actor actor, WriteOptions options) {
        return new CatalogSession(state, clients, warehouse, buckets.as(actor), options);
    }

    public CatalogSession openAsServer(Warehouse warehouse) {
        return new CatalogSession(state, clients, warehouse, buckets.asServer(), WriteOptions.NONE);
    }

    /** Returns null if the tables are in the embedded catalog. */
    public @Nullable ExternalCatalog external() {
        return clients == null ? null : clients.catalog();
    }

    /** Returns the table buckets that have a namespace in the embedded catalog. */
    public List<Warehouse> embeddedWarehouses() {
        return new CatalogEntries(state).warehouses();
    }

    /** Whether one of the tables is absent or hidden from the actor. Returns false if the catalog fails. It may block. */
    public boolean anyIsMissing(Actor actor, List<TableName> names) {
        if (actor.isChecked() && !names.stream().allMatch(name -> maySee(actor, name))) {
            return true;
        }
        try {
            for (TableName name : names) {
                TableFailures failures = new TableFailures(this, name);
                failures.classifying(() -> {
                    try (CatalogSession session = failures.inCatalog(() -> openAsServer(name.warehouse()))) {
                        return failures.inCatalog(() -> session.load(name));
                    }
                });
            }
        } catch (TableAbsentException e) {
            return true;
        } catch (IOException e) {
            LOG.warn("Cannot tell whether the tables {} exist: {}", names, Reason.of(e));
        }
        return false;
    }

    private static boolean maySee(Actor actor, TableName name) {
        return Stream.of("GetTable", "UpdateTable")
                .anyMatch(action -> actor.access().allows(actor.caller(), name.gluePermissionTo(action)));
    }
}
