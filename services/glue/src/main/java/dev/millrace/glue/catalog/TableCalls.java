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
import dev.millrace.wire.rpc.Service;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import software.amazon.awssdk.core.SdkRequest;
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

/** The Data Catalog's operations on tables and their versions. */
public record TableCalls(Metastore metastore, Access access, InstantSource clock) {
    public void route(Service api) {
        BiFunction<Caller, SdkRequest, CatalogName> byTableName = CatalogName.tableIn("TableName");
        api.query("CreateTable", CreateTableRequest::builder, TableCalls::locateInput, this::create);
        api.query("GetTable", GetTableRequest::builder, CatalogName.tableIn("Name"), this::get);
        api.queryBy("GetTables", GetTablesRequest::builder, CatalogName.databaseIn("DatabaseName"), this::list);
        api.query("UpdateTable", UpdateTableRequest::builder, TableCalls::locateInput, this::update);
        api.query("DeleteTable", DeleteTableRequest::builder, CatalogName.tableIn("Name"), this::delete);
        api.query("GetTableVersion", GetTableVersionRequest::builder, byTableName, this::getVersion);
        api.query("GetTableVersions", GetTableVersionsRequest::builder, byTableName, this::listVersions);
        api.query("GetPartitionIndexes", GetPartitionIndexesRequest::builder, byTableName, this::listIndexes);
    }

    private static CatalogName locateInput(Caller caller, SdkRequest request) {
        TableInput input = request.getValueForField("TableInput", TableInput.class)
                .orElseThrow(() -> GlueErrors.invalidInput("TableInput is required."));
        if (!request.getValueForField("Name", String.class).orElse(input.name()).equalsIgnoreCase(input.name())) {
            throw GlueErrors.invalidInput("Name and TableInput.Name must be the same.");
        }
        return CatalogName.of(caller, request, CatalogName.text(request, "DatabaseName"), input.name());
    }

    private CreateTableResponse create(CatalogName name, CreateTableRequest request) {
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

    private GetTableResponse get(CatalogName name, GetTableRequest request) {
        UnsupportedMembers.refuseIn(request);
        return GetTableResponse.builder()
                .table(describe(metastore.transact(view -> view.table(name))))
                .build();
    }

    /** The reply holds whole definitions, so it lists only tables on which the caller has the permission. */
    private GetTablesResponse list(Caller caller, CatalogName database, GetTablesRequest request) {
        UnsupportedMembers.refuseIn(request);
        Predicate<StoredTable> allowed = table -> access.allows(
                caller, Permission.on("glue:GetTables", table.name().arn()));
        GluePage<StoredTable> page = metastore.transact(view -> GluePage.of(
                view.tablesIn(database).filter(allowed), stored -> stored.name().table(), request));
        return GetTablesResponse.builder()
                .tableList(page.map(TableCalls::describe))
                .nextToken(page.nextToken())
                .build();
    }

    private UpdateTableResponse update(CatalogName name, UpdateTableRequest request) {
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
            String input = Shapes.toJson(request.tableInput());
            view.put(new StoredTable(name, before.version() + 1, input, before.createdMillis(), clock.millis()));
            return UpdateTableResponse.builder().build();
        });
    }

    private DeleteTableResponse delete(CatalogName name, DeleteTableRequest request) {
        UnsupportedMembers.refuseIn(request);
        return metastore.transact(view -> {
            view.delete(view.table(name).name());
            return DeleteTableResponse.builder().build();
        });
    }

    private GetTableVersionResponse getVersion(CatalogName name, GetTableVersionRequest request) {
        return GetTableVersionResponse.builder()
                .tableVersion(describeVersion(metastore.transact(view -> view.version(name, request.versionId()))))
                .build();
    }

    private GetTableVersionsResponse listVersions(CatalogName name, GetTableVersionsRequest request) {
        Function<StoredTable, String> newestFirst = stored -> Long.toString(Long.MAX_VALUE - stored.version());
        GluePage<StoredTable> page = metastore.transact(view ->
                GluePage.of(view.versionsOf(name).sorted(Comparator.comparing(newestFirst)), newestFirst, request));
        return GetTableVersionsResponse.builder()
                .tableVersions(page.map(TableCalls::describeVersion))
                .nextToken(page.nextToken())
                .build();
    }

    /** Terraform asks for the indexes of every table. There are none, because CreateTable refuses them. */
    private GetPartitionIndexesResponse listIndexes(CatalogName name, GetPartitionIndexesRequest request) {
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
