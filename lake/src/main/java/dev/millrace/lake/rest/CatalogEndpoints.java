package dev.millrace.lake.rest;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.millrace.access.Actor;
import dev.millrace.lake.buckets.S3Settings;
import dev.millrace.lake.buckets.WriteOptions;
import dev.millrace.lake.tables.CatalogSession;
import dev.millrace.lake.tables.Lake;
import dev.millrace.lake.tables.TableName;
import dev.millrace.lake.tables.Warehouse;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Permission;
import dev.millrace.wire.auth.Dialect;
import dev.millrace.wire.auth.Refusal;
import java.io.IOException;
import java.net.URLEncoder;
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
import org.apache.iceberg.rest.RESTRequest;
import org.apache.iceberg.rest.RESTResponse;
import org.apache.iceberg.rest.RESTSerializers;
import org.apache.iceberg.rest.requests.CreateNamespaceRequest;
import org.apache.iceberg.rest.requests.CreateTableRequest;
import org.apache.iceberg.rest.requests.RenameTableRequest;
import org.apache.iceberg.rest.requests.UpdateNamespacePropertiesRequest;
import org.apache.iceberg.rest.requests.UpdateTableRequest;
import org.apache.iceberg.rest.responses.ConfigResponse;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The endpoints of Iceberg's REST catalog, over the embedded catalog. Iceberg's own handlers do the work. */
final class CatalogEndpoints {
    private static final Logger LOG = LoggerFactory.getLogger(CatalogEndpoints.class);
    private static final ObjectMapper JSON = newMapper();
    private static final String LEVEL_SEPARATOR = "\u001f";

    // Iceberg's default of 32 MiB is more than one request to this server can carry.
    private static final int PART_BYTES = 8 << 20;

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

    private final Lake lake;
    private final @Nullable S3Settings s3;
    private final Map<Endpoint, Route> routes = new LinkedHashMap<>();

    private interface Handler {
        /** Returns null for an answer without content. */
        @Nullable
        RESTResponse handle(CatalogSession session, CatalogCall call);
    }

    /** {@code needs} gives all that the caller must be allowed, the call's own action first. */
    private record Route(Function<CatalogCall, List<Permission>> needs, Handler handler) {}

    CatalogEndpoints(Lake lake, @Nullable S3Settings s3) {
        this.lake = lake;
        this.s3 = s3;
        routeNamespaces();
        routeTables();
    }

    /** Returns the JSON of the answer, which may be empty. */
    byte[] answer(CatalogCall call) {
        try {
            RESTResponse response = call.isTo("GET /v1/config") ? config(call) : dispatch(call);
            return response == null ? new byte[0] : JSON.writeValueAsBytes(response);
        } catch (IOException | RuntimeException e) {
            Refusal.behind(e).ifPresent(refusal -> {
                throw Dialect.HTTP.word(refusal);
            });
            int status = STATUSES.entrySet().stream()
                    .filter(known -> known.getKey().isInstance(e))
                    .mapToInt(Map.Entry::getValue)
                    .findAny()
                    .orElse(500);
            if (status == 500) {
                LOG.error("A call to the catalog failed", e);
            }
            throw new AwsException(status, e.getClass().getSimpleName(), String.valueOf(e.getMessage()));
        }
    }

    private @Nullable RESTResponse dispatch(CatalogCall call) throws IOException {
        for (Map.Entry<Endpoint, Route> route : routes.entrySet()) {
            if (call.isTo(route.getKey().toString())) {
                return follow(route.getValue(), call);
            }
        }
        throw new UnsupportedOperationException(
                "This catalog has no such endpoint. GET /v1/config lists those that it has");
    }

    private @Nullable RESTResponse follow(Route route, CatalogCall call) throws IOException {
        Lake callers = lake.as(call.caller());
        List<Permission> needed = route.needs().apply(call);
        needed.forEach(callers::require);
        try (CatalogSession session = new CatalogSession(callers, warehouse(call), WriteOptions.NONE)) {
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
                        call.parameter("parent")
                                .map(CatalogEndpoints::namespace)
                                .orElse(Namespace.empty())));
        query(
                Endpoint.V1_CREATE_NAMESPACE,
                onBucket("CreateNamespace"),
                (session, call) -> CatalogHandlers.createNamespace(
                        session.namespaces(), body(call, CreateNamespaceRequest.class)));
        query(
                Endpoint.V1_LOAD_NAMESPACE,
                onBucket("GetNamespace"),
                (session, call) -> CatalogHandlers.loadNamespace(session.namespaces(), namespace(call)));
        query(
                Endpoint.V1_UPDATE_NAMESPACE,
                onBucket("CreateNamespace"),
                (session, call) -> CatalogHandlers.updateNamespaceProperties(
                        session.namespaces(), namespace(call), body(call, UpdateNamespacePropertiesRequest.class)));
        command(
                Endpoint.V1_NAMESPACE_EXISTS,
                onBucket("GetNamespace"),
                (session, call) -> CatalogHandlers.namespaceExists(session.namespaces(), namespace(call)));
        command(
                Endpoint.V1_DELETE_NAMESPACE,
                onBucket("DeleteNamespace"),
                (session, call) -> CatalogHandlers.dropNamespace(session.namespaces(), namespace(call)));
    }

    private void routeTables() {
        query(
                Endpoint.V1_LIST_TABLES,
                onBucket("ListTables"),
                (session, call) -> CatalogHandlers.listTables(session.catalog(), namespace(call)));
        query(Endpoint.V1_CREATE_TABLE, onBucket("CreateTable"), (session, call) -> {
            CreateTableRequest request = body(call, CreateTableRequest.class);
            return request.stageCreate()
                    ? CatalogHandlers.stageTableCreate(session.catalog(), namespace(call), request)
                    : CatalogHandlers.createTable(session.catalog(), namespace(call), request);
        });
        query(
                Endpoint.V1_LOAD_TABLE,
                onTable("GetTableMetadataLocation"),
                (session, call) -> CatalogHandlers.loadTable(
                        session.catalog(), table(call), RESTCatalogProperties.SnapshotMode.ALL));
        query(
                Endpoint.V1_UPDATE_TABLE,
                CatalogEndpoints::toCommit,
                (session, call) -> CatalogHandlers.updateTable(
                        session.catalog(), table(call), body(call, UpdateTableRequest.class)));
        command(
                Endpoint.V1_TABLE_EXISTS,
                onTable("GetTable"),
                (session, call) -> CatalogHandlers.tableExists(session.catalog(), table(call)));
        command(
                Endpoint.V1_RENAME_TABLE,
                CatalogEndpoints::toRename,
                (session, call) ->
                        CatalogHandlers.renameTable(session.catalog(), body(call, RenameTableRequest.class)));
        command(Endpoint.V1_DELETE_TABLE, onTable("DeleteTable"), (session, call) -> {
            if (call.parameter("purgeRequested").filter(Boolean::parseBoolean).isPresent()) {
                CatalogHandlers.purgeTable(session.catalog(), table(call));
            } else {
                CatalogHandlers.dropTable(session.catalog(), table(call));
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
        return call -> List.of(warehouse(call).permissionTo(action));
    }

    private static Function<CatalogCall, List<Permission>> onTable(String action) {
        return call -> List.of(on(table(call), action, call));
    }

    /** The commit that ends a staged creation is the creation. */
    private static List<Permission> toCommit(CatalogCall call) {
        boolean creates = body(call, UpdateTableRequest.class).requirements().stream()
                .anyMatch(UpdateRequirement.AssertTableDoesNotExist.class::isInstance);
        return (creates ? onBucket("CreateTable") : onTable("UpdateTableMetadataLocation")).apply(call);
    }

    /** Policies know a table by its name, so to change that takes a right to both. */
    private static List<Permission> toRename(CatalogCall call) {
        RenameTableRequest request = body(call, RenameTableRequest.class);
        return List.of(on(request.source(), "RenameTable", call), on(request.destination(), "RenameTable", call));
    }

    private static Permission on(TableIdentifier table, String action, CatalogCall call) {
        return new TableName(warehouse(call), table.namespace().toString(), table.name()).permissionTo(action);
    }

    private static Warehouse warehouse(CatalogCall call) {
        return Warehouse.parse(call.path().get(1));
    }

    /** Credentials are never handed out. Local buckets take any, on a server that has none. */
    private ConfigResponse config(CatalogCall call) {
        Warehouse warehouse =
                call.parameter("warehouse").map(Warehouse::parse).orElseGet(() -> onlyWarehouse(call.caller()));
        lake.as(call.caller()).require(warehouse.permissionTo("GetTableBucket"));
        String region = s3 == null ? warehouse.scope().region() : s3.region();
        ConfigResponse.Builder config = ConfigResponse.builder();
        if (s3 == null) {
            config.withDefault("s3.multipart.part-size-bytes", Integer.toString(PART_BYTES));
        }
        if (s3 == null && !call.caller().isChecked()) {
            config.withDefault("s3.access-key-id", "millrace").withDefault("s3.secret-access-key", "millrace");
        }
        return config.withOverride("prefix", URLEncoder.encode(warehouse.toString(), UTF_8))
                .withDefault(
                        "s3.endpoint",
                        s3 == null ? call.origin() : s3.endpoint().toString())
                .withDefault("s3.path-style-access", "true")
                .withDefault("s3.region", region)
                .withDefault("client.region", region)
                .withEndpoints(List.copyOf(routes.keySet()))
                .build();
    }

    private Warehouse onlyWarehouse(Actor caller) {
        List<Warehouse> all = CatalogSession.embeddedWarehouses(lake).stream()
                .filter(found ->
                        !caller.isChecked() || caller.isOf(found.scope().account()))
                .toList();
        if (all.size() != 1) {
            caller.requireOfIdentity("s3tables:ListTableBuckets", "*", Map.of());
            throw new IllegalArgumentException(
                    "Set the warehouse to the ARN of a table bucket. Those in use are " + all);
        }
        return all.get(0);
    }

    private static <T extends RESTRequest> T body(CatalogCall call, Class<T> type) {
        try {
            T request = JSON.readValue(call.body(), type);
            request.validate();
            return request;
        } catch (IOException | RuntimeException e) {
            throw new IllegalArgumentException(
                    "Cannot read the request: "
                            + (e instanceof JacksonException known ? known.getOriginalMessage() : e.getMessage()),
                    e);
        }
    }

    private static Namespace namespace(String levels) {
        return Namespace.of(levels.split(LEVEL_SEPARATOR, -1));
    }

    private static Namespace namespace(CatalogCall call) {
        return namespace(call.path().get(3));
    }

    private static TableIdentifier table(CatalogCall call) {
        return TableIdentifier.of(namespace(call), call.path().get(5));
    }

    /** Iceberg keeps its own mapper private. */
    private static ObjectMapper newMapper() {
        ObjectMapper mapper = JsonMapper.builder(JsonFactory.builder()
                        .streamReadConstraints(StreamReadConstraints.builder()
                                .maxNestingDepth(128)
                                .maxTokenCount(1_000_000)
                                .build())
                        .build())
                .visibility(PropertyAccessor.FIELD, JsonAutoDetect.Visibility.ANY)
                .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
                .propertyNamingStrategy(PropertyNamingStrategies.KEBAB_CASE)
                .build();
        RESTSerializers.registerAll(mapper);
        return mapper;
    }
}
