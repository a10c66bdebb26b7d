package dev.millrace.iceberg.tables;

import static java.util.Objects.requireNonNull;

import dev.millrace.base.DestinationException;
import dev.millrace.base.UnusableDestinationException;
import dev.millrace.iceberg.rows.JsonRows;
import dev.millrace.objects.WriteOptions;
import dev.millrace.wire.Permission;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.util.LocationUtil;
import org.jspecify.annotations.Nullable;

/** A table that a writer makes for itself from a JSON Schema, and keeps up. */
public final class OwnTable {
    private final Lake lake;
    private final TableName name;
    private final UUID writer;
    private final JsonRows rows;
    private final WriteOptions options;

    private record Ownership(TableName name, JsonRows rows, FieldIds fieldIds) implements TableOwnership {
        @Override
        public Permission permissionToAppend() {
            return name.permissionTo("UpdateTableMetadataLocation");
        }

        @Override
        public Layout layoutOf(Table table) {
            Map<Integer, Integer> ids = fieldIds.in(table);
            RowProjection projection = new RowProjection(rows.schema(), ids, table.schema());
            int timeId = requireNonNull(
                    ids.get(rows.schema().findField(rows.partitionColumn()).fieldId()));
            return projection.changesNothing() && HourlyLayout.isByHourOf(timeId, table.spec())
                    ? new HourlyLayout(table, rows)
                    : new CurrentLayout(table, json -> projection.apply(rows.read(json)));
        }

        @Override
        public Map<String, String> propertiesToSet(Table table) {
            return fieldIds.asProperty(table);
        }

        @Override
        public void requireMarks(Marks marks) throws DestinationException {
            if (marks.isEmpty()) {
                throw new DestinationException(
                        "The table " + name + " was replaced, or has lost its delivery's properties");
            }
        }

        @Override
        public boolean expiresSnapshots() {
            return true;
        }

        /** Tables were made with it for as long as batches were marked by number. */
        @Override
        public boolean wroteDefaultAge(Marks marks) {
            return marks.numbered() >= 0;
        }
    }

    public OwnTable(Lake lake, TableName name, UUID writer, JsonRows rows, WriteOptions options) {
        this.lake = lake;
        this.name = name;
        this.writer = writer;
        this.rows = rows;
        this.options = options;
    }

    public DeliveryTable forAppends() {
        return new DeliveryTable(
                lake, new Ownership(name, rows, new FieldIds(rows.schema(), writer)), writer, options, new Leftovers());
    }

    /**
     * Creates the table, and its namespace. Safe to repeat. {@code codec} is Parquet's name for it.
     *
     * @throws UnusableDestinationException if the name is another table's, or the catalog finds the request wrong. That it
     *     denies access or finds no warehouse is an outage.
     */
    public void create(String codec) throws IOException {
        lake.require(name.warehouse().permissionTo("CreateTable"));
        TableIdentifier identifier = CatalogSession.identifierOf(name);
        TableFailures failures = new TableFailures(lake, name);
        Map<String, String> properties = failures.inSession(options, session -> {
            if (!failures.inCatalog(() -> session.namespaces().namespaceExists(identifier.namespace()))) {
                lake.require(name.warehouse().permissionTo("CreateNamespace"));
                failures.inCatalog(() -> unlessRejected(() -> createNamespace(session, identifier)));
            }
            return failures.inCatalog(() -> session.catalog().tableExists(identifier)
                    ? session.catalog().loadTable(identifier).properties()
                    : unlessRejected(() -> createTable(session, identifier, codec)));
        });
        if (Marks.of(writer, properties).isEmpty()) {
            throw new UnusableDestinationException("The table " + name + " already exists");
        }
    }

    /** Returns false if it has come into being meanwhile, which is as good. */
    private static boolean createNamespace(CatalogSession session, TableIdentifier table) {
        try {
            session.namespaces().createNamespace(table.namespace());
            return true;
        } catch (AlreadyExistsException e) {
            return false;
        }
    }

    private Map<String, String> createTable(CatalogSession session, TableIdentifier identifier, String codec) {
        return session.catalog()
                .buildTable(identifier, rows.schema())
                .withLocation(locationFor(session, identifier))
                .withPartitionSpec(rows.partitionSpec())
                .withProperty(TableProperties.FORMAT_VERSION, "2")
                .withProperty(TableProperties.PARQUET_COMPRESSION, codec)
                .withProperties(TableMaintenance.defaultsFor(Map.of()))
                .withProperties(Mark.ofNewTable().asProperty(writer))
                .create()
                .properties();
    }

    /** Returns null to let the catalog choose. */
    private @Nullable String locationFor(CatalogSession session, TableIdentifier identifier) {
        CatalogClients external = lake.external();
        if (external == null || !external.catalog().needsLocations(name.warehouse())) {
            return null;
        }
        String ofDatabase = session.namespaces()
                .loadNamespaceMetadata(identifier.namespace())
                .getOrDefault("location", "");
        return ofDatabase.isEmpty()
                ? BucketFileIO.unchecked(
                        () -> name.warehouse().newLocation(lake.buckets(), name.namespace(), name.table()))
                : LocationUtil.stripTrailingSlash(ofDatabase) + "/" + Warehouse.directoryOf(name.table());
    }

    private <T> T unlessRejected(Supplier<T> creation) {
        try {
            return creation.get();
        } catch (BadRequestException | IllegalArgumentException e) {
            throw new UncheckedIOException(
                    new UnusableDestinationException("The catalog refuses to create " + name + ": " + e.getMessage()));
        }
    }
}
