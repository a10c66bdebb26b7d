package dev.millrace.iceberg.catalog;

import dev.millrace.iceberg.io.BucketFileIO;
import dev.millrace.objects.Buckets;
import dev.millrace.objects.WriteOptions;
import dev.millrace.store.State;
import java.io.Closeable;
import java.io.IOException;
import java.util.Map;
import java.util.function.Function;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.rest.RESTClient;
import org.apache.iceberg.rest.RESTSessionCatalog;
import org.apache.iceberg.util.LocationUtil;
import org.jspecify.annotations.Nullable;

/** A catalog and its files, open for one request or one attempt at a batch. Closing it discards unfinished files. */
public final class CatalogSession implements Closeable {
    private final @Nullable CatalogClients external;
    private final BucketFileIO files;
    private final Catalog catalog;

    CatalogSession(
            State state,
            @Nullable CatalogClients external,
            Warehouse warehouse,
            Buckets buckets,
            WriteOptions options) {
        this.external = external;
        files = new BucketFileIO(buckets, options);
        catalog = external == null ? new EmbeddedCatalog(state, warehouse, files) : connect(external, warehouse);
    }

    /** This is not a method of {@link TableName}, because storing a name must not load Iceberg. */
    public static TableIdentifier identifierOf(TableName name) {
        return TableIdentifier.of(name.namespace(), name.table());
    }

    public Table load(TableName name) {
        return catalog.loadTable(identifierOf(name));
    }

    /** Returns the location for a new table, or null if the catalog chooses it. */
    public @Nullable String newLocation(TableName name) {
        if (external == null || !external.catalog().needsLocations(name.warehouse())) {
            return null;
        }
        String ofDatabase = namespaces()
                .loadNamespaceMetadata(identifierOf(name).namespace())
                .getOrDefault("location", "");
        return ofDatabase.isEmpty()
                ? BucketFileIO.unchecked(() -> name.warehouse().newLocation(buckets(), name.namespace(), name.table()))
                : LocationUtil.stripTrailingSlash(ofDatabase) + "/" + Warehouse.directoryOf(name.table());
    }

    public Buckets buckets() {
        return files.buckets();
    }

    public Catalog catalog() {
        return catalog;
    }

    public SupportsNamespaces namespaces() {
        return (SupportsNamespaces) catalog;
    }

    @Override
    public void close() throws IOException {
        try (files) {
            ((Closeable) catalog).close();
        }
    }

    private Catalog connect(CatalogClients external, Warehouse warehouse) {
        RESTCatalog rest = new RESTCatalog(external::open) {
            @Override
            protected RESTSessionCatalog newSessionCatalog(Function<Map<String, String>, RESTClient> clients) {
                return new RESTSessionCatalog(clients, (context, settings) -> files);
            }
        };
        rest.initialize("external", external.catalog().properties(warehouse));
        return rest;
    }
}
