package dev.millrace.glue.catalog;

import dev.millrace.access.Access;
import dev.millrace.glue.catalog.Metastore.StoredTable;
import dev.millrace.glue.registry.GlueErrors;
import dev.millrace.glue.registry.GluePage;
import dev.millrace.glue.registry.SchemaArn;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Permission;
import dev.millrace.wire.model.Shapes;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import software.amazon.awssdk.services.glue.model.CreateTableRequest;
import software.amazon.awssdk.services.glue.model.CreateTableResponse;
import software.amazon.awssdk.services.glue.model.DeleteTableRequest;
import software.amazon.awssdk.services.glue.model.DeleteTableResponse;
import software.amazon.awssdk.services.glue.model.GetPartitionIndexesRequest;
import software.amazon.awssdk.services.glue.model.GetPartitionIndexesResponse;
import software.amazon.awssdk.services.glue.model.GetTableRequest;
import software.amazon.awssdk.services.glue.model.GetTableResponse;
import software.amazon.awssdk.services.glue.model.GetTableVersionRequest;
import software.amazon.awssdk.services.glue.model.GetTableVersionResponse;
import software.amazon.awssdk.services.glue.model.GetTableVersionsRequest;
import software.amazon.awssdk.services.glue.model.GetTableVersionsResponse;
import software.amazon.awssdk.services.glue.model.GetTablesRequest;
import software.amazon.awssdk.services.glue.model.GetTablesResponse;
import software.amazon.awssdk.services.glue.model.SchemaReference;
import software.amazon.awssdk.services.glue.model.StorageDescriptor;
import software.amazon.awssdk.services.glue.model.Table;
import software.amazon.awssdk.services.glue.model.TableInput;
import software.amazon.awssdk.services.glue.model.TableVersion;
import software.amazon.awssdk.services.glue.model.UpdateTableRequest;
import software.amazon.awssdk.services.glue.model.UpdateTableResponse;

/** The operations on tables and their versions. */
record TableCalls(Metastore metastore, Access access, InstantSource clock) {
    CreateTableResponse create(CatalogName name, CreateTableRequest request) {
        UnsupportedMembers.refuseIn(request, request.tableInput());
        referenceOf(request.tableInput()).ifPresent(TableCalls::check);
        return metastore.transact(view -> {
            if (view.findTable(name).isPresent()) {
                throw GlueErrors.alreadyExists("Table already exists.");
            }
            long now = clock.millis();
            view.put(new StoredTable(name, 0, Shapes.toJson(request.tableInput()), now, now));
            return CreateTableResponse.builder().build();
        });
    }

    GetTableResponse get(CatalogName name, GetTableRequest request) {
        UnsupportedMembers.refuseIn(request);
        return GetTableResponse.builder()
                .table(describe(metastore.transact(view -> view.table(name))))
                .build();
    }

    /** The reply holds whole definitions, so it lists only tables on which the caller has the permission. */
    GetTablesResponse list(Caller caller, CatalogName database, GetTablesRequest request) {
        UnsupportedMembers.refuseIn(request);
        GluePage<StoredTable> page = metastore.transact(view -> GluePage.of(
                view.tablesIn(database)
                        .filter(table -> access.allows(
                                caller,
                                Permission.on("glue:GetTables", table.name().arn()))),
                stored -> stored.name().table(),
                request.nextToken(),
                request.maxResults()));
        return GetTablesResponse.builder()
                .tableList(page.map(TableCalls::describe))
                .nextToken(page.nextToken())
                .build();
    }

    UpdateTableResponse update(CatalogName name, UpdateTableRequest request) {
        UnsupportedMembers.refuseIn(request, request.tableInput());
        return metastore.transact(view -> {
            StoredTable before = view.table(name);
            if (request.versionId() != null && !request.versionId().equals(Long.toString(before.version()))) {
                throw AwsException.client(
                        "ConcurrentModificationException", "Update table failed due to concurrent modifications.");
            }
            // An earlier release may have stored an invalid reference. That must not block other changes.
            Optional<SchemaReference> reference = referenceOf(request.tableInput());
            if (!reference.equals(referenceOf(Shapes.fromJson(before.input(), TableInput::builder)))) {
                reference.ifPresent(TableCalls::check);
            }
            if (!Boolean.TRUE.equals(request.skipArchive())) {
                view.archive(before);
            }
            view.put(new StoredTable(
                    name,
                    before.version() + 1,
                    Shapes.toJson(request.tableInput()),
                    before.createdMillis(),
                    clock.millis()));
            return UpdateTableResponse.builder().build();
        });
    }

    DeleteTableResponse delete(CatalogName name, DeleteTableRequest request) {
        UnsupportedMembers.refuseIn(request);
        return metastore.transact(view -> {
            view.delete(view.table(name).name());
            return DeleteTableResponse.builder().build();
        });
    }

    GetTableVersionResponse getVersion(CatalogName name, GetTableVersionRequest request) {
        return GetTableVersionResponse.builder()
                .tableVersion(describeVersion(metastore.transact(view -> view.version(name, request.versionId()))))
                .build();
    }

    GetTableVersionsResponse listVersions(CatalogName name, GetTableVersionsRequest request) {
        Function<StoredTable, String> newestFirst = stored -> Long.toString(Long.MAX_VALUE - stored.version());
        GluePage<StoredTable> page = metastore.transact(view -> GluePage.of(
                view.versionsOf(name).sorted(Comparator.comparing(newestFirst)),
                newestFirst,
                request.nextToken(),
                request.maxResults()));
        return GetTableVersionsResponse.builder()
                .tableVersions(page.map(TableCalls::describeVersion))
                .nextToken(page.nextToken())
                .build();
    }

    /** Terraform asks for the indexes of every table. There are none, because CreateTable refuses them. */
    GetPartitionIndexesResponse listIndexes(CatalogName name, GetPartitionIndexesRequest request) {
        metastore.transact(view -> view.table(name));
        return GetPartitionIndexesResponse.builder()
                .partitionIndexDescriptorList(List.of())
                .build();
    }

    private static Optional<SchemaReference> referenceOf(TableInput table) {
        return Optional.ofNullable(table.storageDescriptor()).map(StorageDescriptor::schemaReference);
    }

    /** A version number is allowed beside a version id, because Terraform always sends one. */
    private static void check(SchemaReference reference) {
        if ((reference.schemaId() == null) == (reference.schemaVersionId() == null)) {
            throw GlueErrors.invalidInput(
                    "A SchemaReference must have either SchemaId or SchemaVersionId, and not both.");
        }
        if (reference.schemaId() != null) {
            SchemaArn.requireOneForm(reference.schemaId());
        }
    }

    private static TableVersion describeVersion(StoredTable stored) {
        return TableVersion.builder()
                .table(describe(stored))
                .versionId(Long.toString(stored.version()))
                .build();
    }

    private static Table describe(StoredTable stored) {
        return Shapes.fromJson(stored.input(), Table::builder).toBuilder()
                .name(stored.name().table())
                .databaseName(stored.name().database())
                .catalogId(stored.name().scope().account())
                .versionId(Long.toString(stored.version()))
                .createTime(Instant.ofEpochMilli(stored.createdMillis()))
                .updateTime(Instant.ofEpochMilli(stored.updatedMillis()))
                .isRegisteredWithLakeFormation(false)
                .build();
    }
}
