package dev.millrace.glue.catalog;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.base.Arn;
import dev.millrace.glue.registry.GlueErrors;
import dev.millrace.glue.registry.Schemas;
import dev.millrace.store.State;
import dev.millrace.store.Transaction;
import dev.millrace.store.ValueFormat;
import dev.millrace.store.Values;
import dev.millrace.wire.model.Shapes;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.glue.model.Column;
import software.amazon.awssdk.services.glue.model.StorageDescriptor;
import software.amazon.awssdk.services.glue.model.TableInput;

/** The databases and tables of the Glue Data Catalog, in {@link State}. It describes tables, and holds no rows. */
public final class Metastore {
    private final State state;
    private final Schemas schemas;
    private final Values<StoredDatabase> databases;
    private final Values<StoredTable> tables;
    private final Values<StoredTable> archive;

    /** A stored format. {@code input} is the JSON of Glue's DatabaseInput. */
    record StoredDatabase(CatalogName name, String input, Map<String, String> tags, long createdMillis) {}

    /** A stored format. {@code input} is the JSON of Glue's TableInput. */
    record StoredTable(CatalogName name, long version, String input, long createdMillis, long updatedMillis) {}

    /**
     * The name and Hive type of each column in one version of a table, in order.
     *
     * @param roundingFlaw the mistake in the registry's schema that makes a column round its values, if there is one
     */
    public record Layout(
            long version,
            Map<String, String> columns,
            @Nullable String roundingFlaw) {}

    public Metastore(State state, Schemas schemas) {
        this.state = state;
        this.schemas = schemas;
        databases = new Values<>(state, "glue-databases/", new ValueFormat<>(StoredDatabase.class, 1));
        tables = new Values<>(state, "glue-tables/", new ValueFormat<>(StoredTable.class, 1));
        archive = new Values<>(state, "glue-table-versions/", new ValueFormat<>(StoredTable.class, 1));
    }

    /**
     * Returns the columns of a table's files, which lack its partition keys. It may block.
     *
     * @param version null for the latest
     * @throws AwsException in Glue's words
     */
    public Layout layoutOf(CatalogName name, @Nullable String version) {
        StoredTable table = transact(view -> view.version(name, version));
        TableInput input = Shapes.fromJson(table.input(), TableInput::builder);
        StorageDescriptor storage = requireNonNullElse(
                input.storageDescriptor(), StorageDescriptor.builder().build());
        Map<String, String> columns = new LinkedHashMap<>();
        String roundingFlaw = null;
        if (storage.columns().isEmpty() && storage.schemaReference() != null) {
            roundingFlaw = RegistryColumns.addTo(columns, schemas.referredTo(name.scope(), storage.schemaReference()));
        }
        for (Column column : storage.columns()) {
            if (columns.put(column.name(), requireNonNullElse(column.type(), "")) != null) {
                throw GlueErrors.invalidInput("The table has two columns named " + column.name() + ".");
            }
        }
        input.partitionKeys().forEach(key -> columns.remove(key.name()));
        return new Layout(table.version(), columns, roundingFlaw);
    }

    /** Returns the tags of a database in this node's view, without blocking. */
    public Optional<Map<String, String>> findTags(Arn arn) {
        String[] path = arn.resource().split("/", 2);
        return path[0].equals("database") && path.length == 2
                ? databases.get(new CatalogName(arn.scope(), path[1], "").key()).map(StoredDatabase::tags)
                : Optional.empty();
    }

    /** Runs a call in one transaction. The call runs again if something that it read has changed. */
    <R> R transact(Function<View, R> call) {
        return state.transact(transaction -> call.apply(new View(transaction)));
    }

    final class View {
        private final Transaction transaction;

        private View(Transaction transaction) {
            this.transaction = transaction;
        }

        Optional<StoredDatabase> findDatabase(CatalogName name) {
            return databases.read(name.itsDatabase().key(), transaction);
        }

        StoredDatabase database(CatalogName name) {
            return findDatabase(name).orElseThrow(name.itsDatabase()::notFound);
        }

        Optional<StoredTable> findTable(CatalogName name) {
            database(name);
            return tables.read(name.key(), transaction);
        }

        StoredTable table(CatalogName name) {
            return findTable(name).orElseThrow(name::notFound);
        }

        StoredTable version(CatalogName name, @Nullable String version) {
            StoredTable latest = table(name);
            return version == null || version.equals(Long.toString(latest.version()))
                    ? latest
                    : archive.get(name.key() + version).orElseThrow(() -> GlueErrors.notFound("Version not found."));
        }

        Stream<StoredDatabase> databasesIn(CatalogName catalog) {
            return databases
                    .all(catalog.key())
                    .sorted(Comparator.comparing(stored -> stored.name().database()));
        }

        Stream<StoredTable> tablesIn(CatalogName database) {
            database(database);
            return tables.all(database.key())
                    .sorted(Comparator.comparing(stored -> stored.name().table()));
        }

        Stream<StoredTable> versionsOf(CatalogName name) {
            return Stream.concat(Stream.of(table(name)), archive.all(name.key()));
        }

        void put(StoredDatabase database) {
            databases.put(database.name().key(), database, transaction);
        }

        /** Also rewrites the database, so that a concurrent deletion of it conflicts and cannot miss this table. */
        void put(StoredTable table) {
            put(database(table.name()));
            tables.put(table.name().key(), table, transaction);
        }

        void archive(StoredTable table) {
            archive.put(table.name().key() + table.version(), table, transaction);
        }

        /** Deletes a table, or a database with its tables. */
        void delete(CatalogName name) {
            archive.keys(name.key()).forEach(key -> archive.delete(key, transaction));
            tables.keys(name.key()).forEach(key -> tables.delete(key, transaction));
            databases.delete(name.key(), transaction);
        }
    }
}
