package dev.millrace.glue.catalog;

import dev.millrace.access.Access;
import dev.millrace.glue.catalog.Metastore.StoredDatabase;
import dev.millrace.glue.registry.GlueErrors;
import dev.millrace.glue.registry.GluePage;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Permission;
import dev.millrace.wire.model.Shapes;
import java.time.Instant;
import java.time.InstantSource;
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

/** The operations on databases. */
record DatabaseCalls(Metastore metastore, Access access, InstantSource clock) {
    CreateDatabaseResponse create(CatalogName name, CreateDatabaseRequest request) {
        UnsupportedMembers.refuseIn(request.databaseInput());
        return metastore.transact(view -> {
            if (view.findDatabase(name).isPresent()) {
                throw GlueErrors.alreadyExists("Database already exists.");
            }
            view.put(new StoredDatabase(name, Shapes.toJson(request.databaseInput()), request.tags(), clock.millis()));
            return CreateDatabaseResponse.builder().build();
        });
    }

    GetDatabaseResponse get(CatalogName name, GetDatabaseRequest request) {
        return GetDatabaseResponse.builder()
                .database(describe(metastore.transact(view -> view.database(name))))
                .build();
    }

    GetDatabasesResponse list(CatalogName catalog, GetDatabasesRequest request) {
        UnsupportedMembers.refuseIn(request);
        GluePage<StoredDatabase> page = metastore.transact(view -> GluePage.of(
                view.databasesIn(catalog),
                stored -> stored.name().database(),
                request.nextToken(),
                request.maxResults()));
        return GetDatabasesResponse.builder()
                .databaseList(page.map(DatabaseCalls::describe))
                .nextToken(page.nextToken())
                .build();
    }

    UpdateDatabaseResponse update(CatalogName name, UpdateDatabaseRequest request) {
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
    DeleteDatabaseResponse delete(Caller caller, CatalogName name, DeleteDatabaseRequest request) {
        return metastore.transact(view -> {
            view.tablesIn(name)
                    .forEach(table -> access.require(
                            caller,
                            Permission.on("glue:DeleteDatabase", table.name().arn())));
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
