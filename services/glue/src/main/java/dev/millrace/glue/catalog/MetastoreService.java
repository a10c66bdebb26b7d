package dev.millrace.glue.catalog;

import dev.millrace.access.Access;
import dev.millrace.base.Scope;
import dev.millrace.glue.registry.GlueErrors;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Tagged;
import dev.millrace.wire.rpc.Operation;
import dev.millrace.wire.rpc.Service;
import java.time.InstantSource;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import software.amazon.awssdk.core.SdkRequest;
import software.amazon.awssdk.services.glue.model.CreateDatabaseRequest;
import software.amazon.awssdk.services.glue.model.CreateTableRequest;
import software.amazon.awssdk.services.glue.model.DeleteDatabaseRequest;
import software.amazon.awssdk.services.glue.model.DeleteTableRequest;
import software.amazon.awssdk.services.glue.model.GetDatabaseRequest;
import software.amazon.awssdk.services.glue.model.GetDatabasesRequest;
import software.amazon.awssdk.services.glue.model.GetPartitionIndexesRequest;
import software.amazon.awssdk.services.glue.model.GetTableRequest;
import software.amazon.awssdk.services.glue.model.GetTableVersionRequest;
import software.amazon.awssdk.services.glue.model.GetTableVersionsRequest;
import software.amazon.awssdk.services.glue.model.GetTablesRequest;
import software.amazon.awssdk.services.glue.model.TableInput;
import software.amazon.awssdk.services.glue.model.UpdateDatabaseRequest;
import software.amazon.awssdk.services.glue.model.UpdateTableRequest;

/** The Glue Data Catalog: the route to each operation, which belong to the same API as the Schema Registry's. */
public record MetastoreService(Metastore metastore, Access access, InstantSource clock) {
    private static final Pattern DATABASE_ARN = Pattern.compile("arn:[^:]*:glue:([^:]*):(\\d{12}):database/(.+)");

    public void route(Service api) {
        DatabaseCalls databases = new DatabaseCalls(metastore, access, clock);
        api.query(
                        "CreateDatabase",
                        CreateDatabaseRequest::builder,
                        (caller, request) -> CatalogName.of(
                                caller, request, request.databaseInput().name(), ""),
                        databases::create)
                .needs(Operation.Needs.andToTag("glue:TagResource"));
        api.query("GetDatabase", GetDatabaseRequest::builder, database("Name"), databases::get);
        api.query(
                "GetDatabases",
                GetDatabasesRequest::builder,
                (caller, request) -> CatalogName.of(caller, request, "", ""),
                databases::list);
        api.query("UpdateDatabase", UpdateDatabaseRequest::builder, database("Name"), databases::update);
        api.queryBy("DeleteDatabase", DeleteDatabaseRequest::builder, database("Name"), databases::delete);

        TableCalls tables = new TableCalls(metastore, access, clock);
        api.query("CreateTable", CreateTableRequest::builder, MetastoreService::tableOfInput, tables::create);
        api.query("GetTable", GetTableRequest::builder, table("Name"), tables::get);
        api.queryBy("GetTables", GetTablesRequest::builder, database("DatabaseName"), tables::list);
        api.query("UpdateTable", UpdateTableRequest::builder, MetastoreService::tableOfInput, tables::update);
        api.query("DeleteTable", DeleteTableRequest::builder, table("Name"), tables::delete);
        api.query("GetTableVersion", GetTableVersionRequest::builder, table("TableName"), tables::getVersion);
        api.query("GetTableVersions", GetTableVersionsRequest::builder, table("TableName"), tables::listVersions);
        api.query("GetPartitionIndexes", GetPartitionIndexesRequest::builder, table("TableName"), tables::listIndexes);
    }

    /** Returns nothing unless the ARN is that of a database in the caller's region. */
    public Optional<Tagged> locate(Caller caller, String arn) {
        Matcher parts = DATABASE_ARN.matcher(arn);
        return parts.matches() && parts.group(1).equals(caller.scope().region())
                ? Optional.of(tagged(new CatalogName(new Scope(parts.group(2), parts.group(1)), parts.group(3), "")))
                : Optional.empty();
    }

    private Tagged tagged(CatalogName name) {
        return new Tagged(
                name.arn(),
                () -> metastore.transact(view -> view.database(name)).tags(),
                change -> metastore.transact(view -> {
                    Metastore.StoredDatabase before = view.database(name);
                    view.put(new Metastore.StoredDatabase(
                            before.name(), before.input(), change.applyTo(before.tags()), before.createdMillis()));
                    return before;
                }));
    }

    private static BiFunction<Caller, SdkRequest, CatalogName> database(String member) {
        return (caller, request) -> CatalogName.of(caller, request, text(request, member), "");
    }

    private static BiFunction<Caller, SdkRequest, CatalogName> table(String member) {
        return (caller, request) ->
                CatalogName.of(caller, request, text(request, "DatabaseName"), text(request, member));
    }

    private static CatalogName tableOfInput(Caller caller, SdkRequest request) {
        TableInput input = request.getValueForField("TableInput", TableInput.class)
                .orElseThrow(() -> GlueErrors.invalidInput("TableInput is required."));
        if (!request.getValueForField("Name", String.class).orElse(input.name()).equalsIgnoreCase(input.name())) {
            throw GlueErrors.invalidInput("Name and TableInput.Name must be the same.");
        }
        return CatalogName.of(caller, request, text(request, "DatabaseName"), input.name());
    }

    private static String text(SdkRequest request, String member) {
        return request.getValueForField(member, String.class).orElseThrow();
    }
}
