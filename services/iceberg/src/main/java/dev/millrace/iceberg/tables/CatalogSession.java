package dev.millrace.iceberg.tables;

import dev.millrace.objects.WriteOptions;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.rest.RESTClient;
import org.apache.iceberg.rest.RESTSessionCatalog;

/** A catalog and its files, for one piece of work. Closing it discards any file that is still being written. */
public final class CatalogSession implements Closeable {
    private final BucketFileIO files;
    private final Catalog catalog;

    public CatalogSession(Lake lake, Warehouse warehouse, WriteOptions options) {
        files = new BucketFileIO(lake.buckets(), options);
        CatalogClients external = lake.external();
        catalog = external == null ? new StateCatalog(lake.state(), warehouse, files) : connect(external, warehouse);
    }

    /** Returns the table buckets that hold anything in the embedded catalog. */
    public static List<Warehouse> embeddedWarehouses(Lake lake) {
        return new CatalogEntries(lake.state()).warehouses();
    }

    /** It is not {@link TableName}'s own, since to store one of those must load none of Iceberg. */
    static TableIdentifier identifierOf(TableName name) {
        return TableIdentifier.of(name.namespace(), name.table());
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
