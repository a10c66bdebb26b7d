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
import dev.millrace.lake.buckets.S3Settings;
import dev.millrace.lake.buckets.WriteOptions;
import dev.millrace.lake.tables.CatalogSession;
import dev.millrace.lake.tables.Lake;
import dev.millrace.lake.tables.Warehouse;
import dev.millrace.wire.AwsException;
import java.io.IOException;
import java.net.URLEncoder;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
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
    private final Map<Endpoint, Handler> handlers = new LinkedHashMap<>();

    private interface Handler {
        /** Returns null for an answer without content. */
        @Nullable
        RESTResponse handle(CatalogSession session, CatalogCall call);
    }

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
        for (Map.Entry<Endpoint, Handler> route : handlers.entrySet()) {
            if (call.isTo(route.getKey().toString())) {
                try (CatalogSession session =
                        new CatalogSession(lake, Warehouse.parse(call.path().get(1)), WriteOptions.NONE)) {
                    return route.getValue().handle(session, call);
                }
            }
        }
        throw new UnsupportedOperationException(
                "This catalog has no such endpoint. GET /v1/config lists those that it has");
    }

    private void routeNamespaces() {
        handlers.put(
                Endpoint.V1_LIST_NAMESPACES,
                (session, call) -> CatalogHandlers.listNamespaces(
                        session.namespaces(),
                        call.parameter("parent")
                                .map(CatalogEndpoints::namespace)
                                .orElse(Namespace.empty())));
        handlers.put(
                Endpoint.V1_CREATE_NAMESPACE,
                (session, call) -> CatalogHandlers.createNamespace(
                        session.namespaces(), body(call, CreateNamespaceRequest.class)));
        handlers.put(
                Endpoint.V1_LOAD_NAMESPACE,
                (session, call) -> CatalogHandlers.loadNamespace(session.namespaces(), namespace(call)));
        handlers.put(
                Endpoint.V1_UPDATE_NAMESPACE,
                (session, call) -> CatalogHandlers.updateNamespaceProperties(
                        session.namespaces(), namespace(call), body(call, UpdateNamespacePropertiesRequest.class)));
        command(
                Endpoint.V1_NAMESPACE_EXISTS,
                (session, call) -> CatalogHandlers.namespaceExists(session.namespaces(), namespace(call)));
        command(
                Endpoint.V1_DELETE_NAMESPACE,
                (session, call) -> CatalogHandlers.dropNamespace(session.namespaces(), namespace(call)));
    }

    private void routeTables() {
        handlers.put(
                Endpoint.V1_LIST_TABLES,
                (session, call) -> CatalogHandlers.listTables(session.catalog(), namespace(call)));
        handlers.put(Endpoint.V1_CREATE_TABLE, (session, call) -> {
            CreateTableRequest request = body(call, CreateTableRequest.class);
            return request.stageCreate()
                    ? CatalogHandlers.stageTableCreate(session.catalog(), namespace(call), request)
                    : CatalogHandlers.createTable(session.catalog(), namespace(call), request);
        });
        handlers.put(
                Endpoint.V1_LOAD_TABLE,
                (session, call) -> CatalogHandlers.loadTable(
                        session.catalog(), table(call), RESTCatalogProperties.SnapshotMode.ALL));
        handlers.put(
                Endpoint.V1_UPDATE_TABLE,
                (session, call) -> CatalogHandlers.updateTable(
                        session.catalog(), table(call), body(call, UpdateTableRequest.class)));
        command(
                Endpoint.V1_TABLE_EXISTS,
                (session, call) -> CatalogHandlers.tableExists(session.catalog(), table(call)));
        command(
                Endpoint.V1_RENAME_TABLE,
                (session, call) ->
                        CatalogHandlers.renameTable(session.catalog(), body(call, RenameTableRequest.class)));
        command(Endpoint.V1_DELETE_TABLE, (session, call) -> {
            if (call.parameter("purgeRequested").filter(Boolean::parseBoolean).isPresent()) {
                CatalogHandlers.purgeTable(session.catalog(), table(call));
            } else {
                CatalogHandlers.dropTable(session.catalog(), table(call));
            }
        });
    }

    private void command(Endpoint endpoint, BiConsumer<CatalogSession, CatalogCall> handler) {
        handlers.put(endpoint, (session, call) -> {
            handler.accept(session, call);
            return null;
        });
    }

    /** The credentials of an S3 service are never handed out. Local buckets take any. */
    private ConfigResponse config(CatalogCall call) {
        Warehouse warehouse = call.parameter("warehouse").map(Warehouse::parse).orElseGet(this::onlyWarehouse);
        String region = s3 == null ? warehouse.scope().region() : s3.region();
        ConfigResponse.Builder config = ConfigResponse.builder();
        if (s3 == null) {
            config.withDefault("s3.access-key-id", "millrace")
                    .withDefault("s3.secret-access-key", "millrace")
                    .withDefault("s3.multipart.part-size-bytes", Integer.toString(PART_BYTES));
        }
        return config.withOverride("prefix", URLEncoder.encode(warehouse.toString(), UTF_8))
                .withDefault(
                        "s3.endpoint",
                        s3 == null ? call.origin() : s3.endpoint().toString())
                .withDefault("s3.path-style-access", "true")
                .withDefault("s3.region", region)
                .withDefault("client.region", region)
                .withEndpoints(List.copyOf(handlers.keySet()))
                .build();
    }

    private Warehouse onlyWarehouse() {
        List<Warehouse> all = CatalogSession.embeddedWarehouses(lake);
        if (all.size() != 1) {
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
