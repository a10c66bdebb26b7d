package dev.millrace.iceberg.rest;

import dev.millrace.base.Reason;
import dev.millrace.iceberg.catalog.CatalogSession;
import dev.millrace.iceberg.catalog.Catalogs;
import dev.millrace.iceberg.catalog.TableName;
import dev.millrace.objects.WriteOptions;
import dev.millrace.objects.s3.S3Settings;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Permission;
import dev.millrace.wire.auth.ErrorDialect;
import dev.millrace.wire.auth.Refusal;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.apache.iceberg.UpdateRequirement;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.NamespaceNotEmptyException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.NoSuchWarehouseException;
import org.apache.iceberg.exceptions.UnprocessableEntityException;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.rest.CatalogHandlers;
import org.apache.iceberg.rest.Endpoint;
import org.apache.iceberg.rest.RESTCatalogProperties;
import org.apache.iceberg.rest.RESTResponse;
import org.apache.iceberg.rest.requests.CreateNamespaceRequest;
import org.apache.iceberg.rest.requests.CreateTableRequest;
import org.apache.iceberg.rest.requests.RegisterTableRequest;
import org.apache.iceberg.rest.requests.RenameTableRequest;
import org.apache.iceberg.rest.requests.UpdateNamespacePropertiesRequest;
import org.apache.iceberg.rest.requests.UpdateTableRequest;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The endpoints of Iceberg's REST catalog, over the embedded catalog. Iceberg's own handlers do the work. */
final class CatalogEndpoints {
    private static final Logger LOG = LoggerFactory.getLogger(CatalogEndpoints.class);

    private static final Map<Class<?>, Integer> STATUSES = Map.of(
            NoSuchTableException.class, 404,
            NoSuchNamespaceException.class, 404,
            NoSuchWarehouseException.class, 404,
            AlreadyExistsException.class, 409,
            NamespaceNotEmptyException.class, 409,
            CommitFailedException.class, 409,
            UnprocessableEntityException.class, 422,
            UnsupportedOperationException.class, 406,
            IllegalArgumentException.class, 400,
            ValidationException.class, 400);

    private final Catalogs catalogs;
    private final CatalogConfig config;
    private final Map<Endpoint, Route> routes = new LinkedHashMap<>();

    private interface Handler {
        /** Returns null for an answer without content. */
        @Nullable
        RESTResponse handle(CatalogSession session, CatalogCall call);
    }

    /** {@code needs} gives all that the caller must be allowed, the call's own action first. */
    private record Route(Function<CatalogCall, List<Permission>> needs, Handler handler) {}

    CatalogEndpoints(Catalogs catalogs, @Nullable S3Settings s3) {
        this.catalogs = catalogs;

        routeNamespaces();
        routeTables();
        config = new CatalogConfig(catalogs, s3, List.copyOf(routes.keySet()));
    }

    /** Returns the JSON of the answer, which may be empty. */
    byte[] answer(CatalogCall call) {
        try {
            RESTResponse response = call.isTo("GET /v1/config") ? config.answer(call) : dispatch(call);
            return response == null ? new byte[0] : CatalogJson.write(response);
        } catch (IOException | RuntimeException e) {
            Refusal.behind(e).ifPresent(refusal -> {
                throw ErrorDialect.HTTP.word(refusal);
            });
            int status = STATUSES.entrySet().stream()
                    .filter(known -> known.getKey().isInstance(e))
                    .mapToInt(Map.Entry::getValue)
                    .findAny()
                    .orElse(500);
            if (status == 500) {
                LOG.error("A call to the catalog failed", Reason.traceOf(e));
            }
            throw new AwsException(status, e.getClass().getSimpleName(), String.valueOf(e.getMessage()));
        }
    }

    private @Nullable RESTResponse dispatch(CatalogCall call) throws IOException {
        for (Map.Entry<Endpoint, Route> route : routes.entrySet()) {
            if (call.isTo(route.getKey().toString())) {
                return invoke(route.getValue(), call);
            }
        }
        throw new UnsupportedOperationException(
                "This catalog has no such endpoint. GET /v1/config lists those that it has");
    }

    private @Nullable RESTResponse invoke(Route route, CatalogCall call) throws IOException {
        List<Permission> needed = route.needs().apply(call);
        needed.forEach(permission -> Catalogs.authorize(call.caller(), permission));
        try (CatalogSession session = catalogs.open(call.warehouse(), call.caller(), WriteOptions.NONE)) {
            RESTResponse response = route.handler().handle(session, call);
            call.caller().report(needed.get(0), null);
            return response;
        } catch (RuntimeException e) {
            call.caller().report(needed.get(0), e.getClass().getSimpleName());
            throw e;
        }
    }

    private void routeNamespaces() {
        query(
                Endpoint.V1_LIST_NAMESPACES,
                onBucket("ListNamespaces"),
                (session, call) -> CatalogHandlers.listNamespaces(
                        session.namespaces(),
                        call.parameter("parent").map(CatalogCall::namespaceOf).orElse(Namespace.empty())));
        query(
                Endpoint.V1_CREATE_NAMESPACE,
                onBucket("CreateNamespace"),
                (session, call) -> CatalogHandlers.createNamespace(
                        session.namespaces(), call.request(CreateNamespaceRequest.class)));
        query(
                Endpoint.V1_LOAD_NAMESPACE,
                onBucket("GetNamespace"),
                (session, call) -> CatalogHandlers.loadNamespace(session.namespaces(), call.namespace()));
        query(
                Endpoint.V1_UPDATE_NAMESPACE,
                onBucket("CreateNamespace"),
                (session, call) -> CatalogHandlers.updateNamespaceProperties(
                        session.namespaces(), call.namespace(), call.request(UpdateNamespacePropertiesRequest.class)));
        command(
                Endpoint.V1_NAMESPACE_EXISTS,
                onBucket("GetNamespace"),
                (session, call) -> CatalogHandlers.namespaceExists(session.namespaces(), call.namespace()));
        command(
                Endpoint.V1_DELETE_NAMESPACE,
                onBucket("DeleteNamespace"),
                (session, call) -> CatalogHandlers.dropNamespace(session.namespaces(), call.namespace()));
    }

    private void routeTables() {
        query(
                Endpoint.V1_LIST_TABLES,
                onBucket("ListTables"),
                (session, call) -> CatalogHandlers.listTables(session.catalog(), call.namespace()));
        query(Endpoint.V1_CREATE_TABLE, onBucket("CreateTable"), (session, call) -> {
            CreateTableRequest request = call.request(CreateTableRequest.class);
            return request.stageCreate()
                    ? CatalogHandlers.stageTableCreate(session.catalog(), call.namespace(), request)
                    : CatalogHandlers.createTable(session.catalog(), call.namespace(), request);
        });
        query(
                Endpoint.V1_REGISTER_TABLE,
                onBucket("CreateTable"),
                (session, call) -> CatalogHandlers.registerTable(
                        session.catalog(), call.namespace(), call.request(RegisterTableRequest.class)));
        query(
                Endpoint.V1_LOAD_TABLE,
                onTable("GetTableMetadataLocation"),
                (session, call) -> CatalogHandlers.loadTable(
                        session.catalog(), call.table(), RESTCatalogProperties.SnapshotMode.ALL));
        query(
                Endpoint.V1_UPDATE_TABLE,
                CatalogEndpoints::toCommit,
                (session, call) -> CatalogHandlers.updateTable(
                        session.catalog(), call.table(), call.request(UpdateTableRequest.class)));
        command(
                Endpoint.V1_TABLE_EXISTS,
                onTable("GetTable"),
                (session, call) -> CatalogHandlers.tableExists(session.catalog(), call.table()));
        command(
                Endpoint.V1_RENAME_TABLE,
                CatalogEndpoints::toRename,
                (session, call) ->
                        CatalogHandlers.renameTable(session.catalog(), call.request(RenameTableRequest.class)));
        command(Endpoint.V1_DELETE_TABLE, onTable("DeleteTable"), (session, call) -> {
            if (call.parameter("purgeRequested").filter(Boolean::parseBoolean).isPresent()) {
                CatalogHandlers.purgeTable(session.catalog(), call.table());
            } else {
                CatalogHandlers.dropTable(session.catalog(), call.table());
            }
        });
    }

    private void query(Endpoint endpoint, Function<CatalogCall, List<Permission>> needs, Handler handler) {
        routes.put(endpoint, new Route(needs, handler));
    }

    private void command(
            Endpoint endpoint,
            Function<CatalogCall, List<Permission>> needs,
            BiConsumer<CatalogSession, CatalogCall> handler) {
        query(endpoint, needs, (session, call) -> {
            handler.accept(session, call);
            return null;
        });
    }

    private static Function<CatalogCall, List<Permission>> onBucket(String action) {
        return call -> List.of(call.warehouse().permissionTo(action));
    }

    private static Function<CatalogCall, List<Permission>> onTable(String action) {
        return call -> List.of(on(call.table(), action, call));
    }

    /** The commit that completes a staged creation needs the permission to create a table. */
    private static List<Permission> toCommit(CatalogCall call) {
        boolean creates = call.request(UpdateTableRequest.class).requirements().stream()
                .anyMatch(UpdateRequirement.AssertTableDoesNotExist.class::isInstance);
        return (creates ? onBucket("CreateTable") : onTable("UpdateTableMetadataLocation")).apply(call);
    }

    /** Policies name a table by its name, so a rename needs the permission on both names. */
    private static List<Permission> toRename(CatalogCall call) {
        RenameTableRequest request = call.request(RenameTableRequest.class);
        return List.of(on(request.source(), "RenameTable", call), on(request.destination(), "RenameTable", call));
    }

    private static Permission on(TableIdentifier table, String action, CatalogCall call) {
        return new TableName(call.warehouse(), table.namespace().toString(), table.name()).permissionTo(action);
    }
}
