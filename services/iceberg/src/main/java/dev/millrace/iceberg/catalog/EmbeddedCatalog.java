package dev.millrace.iceberg.catalog;

import dev.millrace.iceberg.catalog.CatalogEntries.NamespaceEntry;
import dev.millrace.iceberg.io.BucketFileIO;
import dev.millrace.store.State;
import dev.millrace.store.Transaction;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.iceberg.BaseMetastoreCatalog;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.NamespaceNotEmptyException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.metrics.MetricsReporter;

/** The embedded catalog of one table bucket. As in S3 Tables, namespaces have one level, and names are in lower case. */
final class EmbeddedCatalog extends BaseMetastoreCatalog implements SupportsNamespaces {
    private static final Pattern NAME = Pattern.compile("[0-9a-z_]{1,255}");
    private static final int MAX_PROPERTY_CHARS = 64 << 10;

    private final State state;
    private final CatalogEntries entries;
    private final Warehouse warehouse;
    private final BucketFileIO files;

    EmbeddedCatalog(State state, Warehouse warehouse, BucketFileIO files) {
        this.state = state;
        this.entries = new CatalogEntries(state);
        this.warehouse = warehouse;
        this.files = files;
        state.catchUp();
    }

    @Override
    public String name() {
        return warehouse.name();
    }

    /** Iceberg would log a report of each commit. */
    @Override
    protected MetricsReporter metricsReporter() {
        return report -> {};
    }

    @Override
    protected TableOperations newTableOps(TableIdentifier table) {
        return new EmbeddedTableOperations(
                entries, table, keyOf(table), transaction -> admitTable(table, transaction), files);
    }

    @Override
    protected String defaultWarehouseLocation(TableIdentifier table) {
        admitTable(table, new Transaction());
        return BucketFileIO.unchecked(
                () -> warehouse.newLocation(files.buckets(), table.namespace().toString(), table.name()));
    }

    /** The file is read with the caller's rights. */
    @Override
    public Table registerTable(TableIdentifier table, String metadataLocation) {
        admitTable(table, new Transaction());
        if (entries.tables().get(keyOf(table)).isPresent()) {
            throw new AlreadyExistsException("Table already exists: %s", table);
        }
        newTableOps(table).commit(null, new MetadataFiles(files).readUntrusted(metadataLocation));
        return loadTable(table);
    }

    @Override
    public List<TableIdentifier> listTables(Namespace namespace) {
        require(namespace, new Transaction());
        String prefix = keyOf(namespace) + "/";
        return entries.tables().keys(prefix).stream()
                .map(key -> TableIdentifier.of(namespace, key.substring(prefix.length())))
                .toList();
    }

    @Override
    public boolean dropTable(TableIdentifier table, boolean purge) {
        TableMetadata last = purge ? newTableOps(table).current() : null;
        boolean dropped = state.transact(transaction -> {
            boolean present = entries.tables().read(keyOf(table), transaction).isPresent();
            if (present) {
                entries.tables().delete(keyOf(table), transaction);
            }
            return present;
        });
        if (dropped && last != null) {
            CatalogUtil.dropTableData(files, last);
        }
        return dropped;
    }

    @Override
    public void renameTable(TableIdentifier from, TableIdentifier to) {
        state.update(transaction -> {
            CatalogEntries.TableEntry table = entries.tables()
                    .read(keyOf(from), transaction)
                    .orElseThrow(() -> new NoSuchTableException("Table does not exist: %s", from));
            admitTable(to, transaction);
            if (entries.tables().read(keyOf(to), transaction).isPresent()) {
                throw new AlreadyExistsException("Table already exists: %s", to);
            }
            entries.tables().delete(keyOf(from), transaction);
            entries.tables().put(keyOf(to), table, transaction);
        });
    }

    @Override
    public void createNamespace(Namespace namespace, Map<String, String> properties) {
        requireName(namespace.toString());
        state.update(transaction -> {
            if (entries.namespaces().read(keyOf(namespace), transaction).isPresent()) {
                throw new AlreadyExistsException("Namespace already exists: %s", namespace);
            }
            store(namespace, properties, transaction);
        });
    }

    @Override
    public List<Namespace> listNamespaces(Namespace parent) {
        if (parent.isEmpty()) {
            return entries.namespaces()
                    .all(warehouse.key())
                    .map(entry -> Namespace.of(entry.name()))
                    .toList();
        }
        require(parent, new Transaction());
        return List.of();
    }

    @Override
    public Map<String, String> loadNamespaceMetadata(Namespace namespace) {
        return require(namespace, new Transaction());
    }

    @Override
    public boolean dropNamespace(Namespace namespace) {
        return state.transact(transaction -> {
            if (entries.namespaces().read(keyOf(namespace), transaction).isEmpty()) {
                return false;
            }
            if (!listTables(namespace).isEmpty()) {
                throw new NamespaceNotEmptyException("Namespace %s is not empty", namespace);
            }
            entries.namespaces().delete(keyOf(namespace), transaction);
            return true;
        });
    }

    @Override
    public boolean setProperties(Namespace namespace, Map<String, String> added) {
        state.update(transaction -> change(namespace, properties -> properties.putAll(added), transaction));
        return true;
    }

    @Override
    public boolean removeProperties(Namespace namespace, Set<String> removed) {
        state.update(transaction ->
                change(namespace, properties -> properties.keySet().removeAll(removed), transaction));
        return true;
    }

    /** Checks that a table can be created under this name, and rewrites its namespace in the transaction. */
    private void admitTable(TableIdentifier table, Transaction transaction) {
        requireName(table.name());
        change(table.namespace(), properties -> {}, transaction);
    }

    private void change(Namespace namespace, Consumer<Map<String, String>> change, Transaction transaction) {
        Map<String, String> properties = new TreeMap<>(require(namespace, transaction));
        change.accept(properties);
        store(namespace, properties, transaction);
    }

    private void store(Namespace namespace, Map<String, String> properties, Transaction transaction) {
        if (properties.toString().length() > MAX_PROPERTY_CHARS) {
            throw new IllegalArgumentException(
                    "A namespace's properties have at most " + MAX_PROPERTY_CHARS + " characters");
        }
        NamespaceEntry entry = new NamespaceEntry(warehouse, namespace.toString(), properties);
        entries.namespaces().put(keyOf(namespace), entry, transaction);
    }

    private Map<String, String> require(Namespace namespace, Transaction transaction) {
        return entries.namespaces()
                .read(keyOf(namespace), transaction)
                .orElseThrow(() -> new NoSuchNamespaceException("Namespace does not exist: %s", namespace))
                .properties();
    }

    private static void requireName(String name) {
        if (!NAME.matcher(name).matches()) {
            throw new IllegalArgumentException(
                    "The name of a namespace or a table has 1 to 255 small letters, digits or underscores");
        }
    }

    // No stored name holds a slash, so one that does finds nothing.
    private String keyOf(Namespace namespace) {
        return warehouse.key() + namespace;
    }

    private String keyOf(TableIdentifier table) {
        return keyOf(table.namespace()) + "/" + table.name();
    }
}
