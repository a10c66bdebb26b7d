package dev.millrace.glue.catalog;

import dev.millrace.access.Access;
import dev.millrace.base.Scope;
import dev.millrace.glue.catalog.Metastore.StoredDatabase;
import dev.millrace.glue.registry.GlueErrors;
import dev.millrace.glue.registry.GluePage;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Permission;
import dev.millrace.wire.Tagged;
import dev.millrace.wire.model.Shapes;
import dev.millrace.wire.rpc.Operation;
import dev.millrace.wire.rpc.Service;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import software.amazon.awssdk.core.SdkRequest;
import software.amazon.awssdk.services.glue.model.CreateDatabaseRequest;
import software.amazon.awssdk.services.glue.model.CreateDatabaseResponse;
import software.amazon.awssdk.services.glue.model.Database;
import software.amazon.awssdk.services.glue.model.DeleteDatabaseRequest;
import software.amazon.awssdk.services.glue.model.DeleteDatabaseResponse;
import software.amazon.awssdk.services.glue.model.GetDatabaseRequest;
import software.amazon.awssdk.services.glue.model.GetDatabaseResponse;
import software.amazon.awssdk.services.glue.model.GetDatabasesRequest;
import software.amazon.awssdk.services.glue.model.GetDatabasesResponse;
import software.amazon.awssdk.services.glue.model.UpdateDatabaseRequest;
import software.amazon.awssdk.services.glue.model.UpdateDatabaseResponse;

/** The Data Catalog's operations on databases. */
public record DatabaseCalls(Metastore metastore, Access access, InstantSource clock) {
    private static final Pattern ARN = Pattern.compile("arn:[^:]*:glue:([^:]*):(\\d{12}):database/(.+)");

    public void route(Service api) {
        BiFunction<Caller, SdkRequest, CatalogName> catalog =
                (caller, request) -> CatalogName.of(caller, request, "", "");
        api.query("CreateDatabase", CreateDatabaseRequest::builder, DatabaseCalls::locateNew, this::create)
                .needs(Operation.Needs.andToTag("glue:TagResource"));
        api.query("GetDatabase", GetDatabaseRequest::builder, CatalogName.databaseIn("Name"), this::get);
        api.query("GetDatabases", GetDatabasesRequest::builder, catalog, this::list);
        api.query("UpdateDatabase", UpdateDatabaseRequest::builder, CatalogName.databaseIn("Name"), this::update);
        api.queryBy("DeleteDatabase", DeleteDatabaseRequest::builder, CatalogName.databaseIn("Name"), this::delete);
    }

    /** Returns nothing unless the ARN is that of a database in the caller's region. */
    public Optional<Tagged> locateTagged(Caller caller, String arn) {
        Matcher parts = ARN.matcher(arn);
        if (!parts.matches() || !parts.group(1).equals(caller.scope().region())) {
            return Optional.empty();
        }
        CatalogName name = new CatalogName(new Scope(parts.group(2), parts.group(1)), parts.group(3), "");
        return Optional.of(new Tagged(
                name.arn(),
                () -> metastore.transact(view -> view.database(name)).tags(),
                change -> metastore.transact(view -> {
                    StoredDatabase before = view.database(name);
                    view.put(new StoredDatabase(
                            before.name(), before.input(), change.applyTo(before.tags()), before.createdMillis()));
                    return before;
                })));
    }

    private static CatalogName locateNew(Caller caller, CreateDatabaseRequest request) {
        return CatalogName.of(caller, request, request.databaseInput().name(), "");
    }

    private CreateDatabaseResponse create(CatalogName name, CreateDatabaseRequest request) {
        UnsupportedMembers.refuseIn(request.databaseInput());
        return metastore.transact(view -> {
            if (view.findDatabase(name).isPresent()) {
                throw GlueErrors.alreadyExists("Database already exists.");
            }
            view.put(new StoredDatabase(name, Shapes.toJson(request.databaseInput()), request.tags(), clock.millis()));
            return CreateDatabaseResponse.builder().build();
        });
    }

    private GetDatabaseResponse get(CatalogName name, GetDatabaseRequest request) {
        return GetDatabaseResponse.builder()
                .database(describe(metastore.transact(view -> view.database(name))))
                .build();
    }

    private GetDatabasesResponse list(CatalogName catalog, GetDatabasesRequest request) {
        UnsupportedMembers.refuseIn(request);
        GluePage<StoredDatabase> page = metastore.transact(view ->
                GluePage.of(view.databasesIn(catalog), stored -> stored.name().database(), request));
        return GetDatabasesResponse.builder()
                .databaseList(page.map(DatabaseCalls::describe))
                .nextToken(page.nextToken())
                .build();
    }

    private UpdateDatabaseResponse update(CatalogName name, UpdateDatabaseRequest request) {
        UnsupportedMembers.refuseIn(request.databaseInput());
        if (!request.databaseInput().name().equalsIgnoreCase(name.database())) {
            throw GlueErrors.invalidInput("Database cannot be renamed");
        }
        return metastore.transact(view -> {
            StoredDatabase before = view.database(name);
            view.put(new StoredDatabase(
                    name, Shapes.toJson(request.databaseInput()), before.tags(), before.createdMillis()));
            return UpdateDatabaseResponse.builder().build();
        });
    }

    /** This also deletes the database's tables, so the caller needs the permission on each of them. */
    private DeleteDatabaseResponse delete(Caller caller, CatalogName name, DeleteDatabaseRequest request) {
        return metastore.transact(view -> {
            for (Metastore.StoredTable table : view.tablesIn(name).toList()) {
                access.require(
                        caller,
                        Permission.on("glue:DeleteDatabase", table.name().arn()));
            }
            view.delete(view.database(name).name());
            return DeleteDatabaseResponse.builder().build();
        });
    }

    private static Database describe(StoredDatabase stored) {
        return Shapes.fromJson(stored.input(), Database::builder).toBuilder()
                .name(stored.name().database())
                .catalogId(stored.name().scope().account())
                .createTime(Instant.ofEpochMilli(stored.createdMillis()))
                .build();
    }
}
