package dev.millrace.lake.tables;

import dev.millrace.lake.UnusableDestinationException;
import dev.millrace.lake.buckets.WriteOptions;
import dev.millrace.lake.rows.JsonRows;
import dev.millrace.wire.Permission;
import java.io.IOException;
import java.util.UUID;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchWarehouseException;
import org.apache.iceberg.exceptions.NotAuthorizedException;

/** A table that a writer makes for itself from a JSON Schema, and keeps up. */
public final class OwnTable {
    private final Lake lake;
    private final TableName name;
    private final UUID writer;
    private final JsonRows rows;
    private final WriteOptions options;

    private record Ownership(TableName name, JsonRows rows) implements Tenure {
        @Override
        public Permission permissionToAppend() {
            return name.permissionTo("UpdateTableMetadataLocation");
        }

        @Override
        public Layout layoutOf(Table table) throws IOException {
            return new HourlyLayout(table, rows);
        }

        @Override
        public Attempt unrecordedAttemptOf(UUID writer) throws IOException {
            throw new UnusableDestinationException(
                    "The table " + name + " was replaced, or has lost its delivery's properties");
        }

        @Override
        public boolean expiresSnapshots() {
            return true;
        }

        @Override
        public UnusableDestinationException absence() {
            return new UnusableDestinationException("The table " + name + " was deleted");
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
        return new DeliveryTable(lake, new Ownership(name, rows), writer, options);
    }

    /** Creates the table, and its namespace. Safe to repeat. {@code codec} is Parquet's name for it. */
    public void create(String codec) throws IOException {
        lake.require(name.warehouse().permissionTo("CreateTable"));
        TableIdentifier identifier = CatalogSession.identifierOf(name);
        try (CatalogSession session = new CatalogSession(lake, name.warehouse(), options)) {
            try {
                if (!session.namespaces().namespaceExists(identifier.namespace())) {
                    lake.require(name.warehouse().permissionTo("CreateNamespace"));
                    session.namespaces().createNamespace(identifier.namespace());
                }
            } catch (AlreadyExistsException meanwhile) {
                // That is as good.
            }
            if (!session.catalog().tableExists(identifier)) {
                session.catalog()
                        .buildTable(identifier, rows.schema())
                        .withPartitionSpec(rows.partitionSpec())
                        .withProperty(TableProperties.FORMAT_VERSION, "2")
                        .withProperty(TableProperties.PARQUET_COMPRESSION, codec)
                        .withProperty(
                                TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES,
                                Integer.toString(DataFileSet.ROW_GROUP_BYTES))
                        // Otherwise Parquet looks only every hundred rows, which may inflate to a gigabyte.
                        .withProperty("write.parquet.row-group-size-track-uncompressed", "true")
                        .withProperties(Upkeep.PROPERTIES)
                        .withProperties(Attempt.none(writer).asProperties())
                        .create();
            } else if (Attempt.lastOf(
                            writer, session.catalog().loadTable(identifier).properties())
                    .isEmpty()) {
                throw new UnusableDestinationException("The table " + name + " already exists");
            }
        } catch (NotAuthorizedException | ForbiddenException | NoSuchWarehouseException | BadRequestException e) {
            throw new UnusableDestinationException("The catalog refuses to create " + name + ": " + e.getMessage());
        }
    }
}
