package dev.millrace.firehose.destinations.iceberg;

import dev.millrace.access.keys.Keys;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.delivery.spi.Batch;
import dev.millrace.delivery.spi.RecordError;
import dev.millrace.firehose.model.Settings;
import dev.millrace.firehose.output.BufferKind;
import dev.millrace.firehose.processing.BufferSelector;
import dev.millrace.iceberg.catalog.TableName;
import dev.millrace.iceberg.catalog.Warehouse;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import software.amazon.awssdk.services.firehose.model.DestinationTableConfiguration;

/** The tables of a destination, and which of them each record is for. */
final class Tables implements BufferSelector {
    static final String ERROR_TYPE = "iceberg-failed";

    private static final Pattern NAME = Pattern.compile("[a-zA-Z0-9._]{1,255}");

    private final Settings settings;
    private final List<DestinationTableConfiguration> listed;

    Tables(Settings destination) {
        this.settings = destination.only("CatalogConfiguration", "DestinationTableConfigurationList");
        this.listed = settings.as(IcebergSettings.class).destinationTableConfigurationList();
    }

    /** A batch keeps its tables, since each marks the last batch that it has. */
    Settings pinned() {
        return settings;
    }

    List<DestinationTableConfiguration> listed() {
        return listed;
    }

    List<TableName> listedNames() {
        return listed.stream()
                .map(table -> new TableName(warehouse(), table.destinationDatabaseName(), table.destinationTableName()))
                .toList();
    }

    /** Throws IllegalArgumentException with a message for the caller. */
    Warehouse warehouse() {
        return Warehouse.ofCatalog(settings.as(IcebergSettings.class)
                .catalogConfiguration()
                .catalogArn()
                .orElseThrow(() -> new IllegalArgumentException("CatalogConfiguration.CatalogARN is required")));
    }

    @Override
    public String bufferOf(SourceRecord record, Keys keys) {
        UnaryOperator<String> key =
                name -> keys.ofTable().getOrDefault(name, keys.fromQuery().getOrDefault(name, ""));
        String operation = key.apply("operation");
        if (!operation.isEmpty() && !operation.equalsIgnoreCase("insert")) {
            throw failure("UnsupportedOperation", "The only operation that Millrace supports is insert.")
                    .thrown();
        }
        String database = key.apply("destinationDatabaseName");
        String table = key.apply("destinationTableName");
        if (listed.size() == 1) {
            database = database.isEmpty() ? listed.get(0).destinationDatabaseName() : database;
            table = table.isEmpty() ? listed.get(0).destinationTableName() : table;
        }
        if (!NAME.matcher(database).matches() || !NAME.matcher(table).matches()) {
            String message =
                    "The name of the database or the table is missing, or has other characters than letters, digits, '.' and '_'.";
            throw failure("InvalidTableName", message).thrown();
        }
        return BufferKind.TABLE.named(database + "/" + table);
    }

    /** A part that no processor has routed is for the single table. Without one, its name is empty, and is no table's. */
    TableName of(Batch.Part part) {
        return BufferKind.TABLE
                .restOf(part)
                .map(name -> name.split("/", 2))
                .map(names -> new TableName(warehouse(), names[0], names[1]))
                .orElseGet(() -> listed.size() == 1 ? listedNames().get(0) : new TableName(warehouse(), "", ""));
    }

    boolean lists(TableName name) {
        return entriesOf(name).findAny().isPresent();
    }

    Optional<String> errorPrefixOf(TableName name) {
        return entriesOf(name)
                .flatMap(table -> Stream.ofNullable(table.s3ErrorOutputPrefix()))
                .findFirst();
    }

    private Stream<DestinationTableConfiguration> entriesOf(TableName name) {
        return listed.stream()
                .filter(table -> table.destinationDatabaseName().equals(name.namespace())
                        && table.destinationTableName().equals(name.table()));
    }

    static RecordError failure(String code, String message) {
        return new RecordError(ERROR_TYPE, "Iceberg." + code, message);
    }
}
