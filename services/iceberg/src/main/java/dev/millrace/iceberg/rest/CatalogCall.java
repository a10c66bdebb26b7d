package dev.millrace.iceberg.rest;

import dev.millrace.access.Actor;
import dev.millrace.iceberg.catalog.Warehouse;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.rest.RESTRequest;

/**
 * A request to the REST catalog, copied so that it can leave the event loop.
 *
 * @param path its decoded segments, from {@code v1} on
 * @param origin the URL of this server as the client knows it
 */
@SuppressWarnings("ArrayRecordComponent") // Calls are not compared.
record CatalogCall(
        String method, List<String> path, Map<String, List<String>> query, byte[] body, String origin, Actor caller) {
    private static final String LEVEL_SEPARATOR = "\u001f";

    static Namespace namespaceOf(String levels) {
        return Namespace.of(levels.split(LEVEL_SEPARATOR, -1));
    }

    /** Paths have the form {@code v1/WAREHOUSE/namespaces/NAMESPACE/tables/TABLE}. */
    Warehouse warehouse() {
        return Warehouse.parse(path.get(1));
    }

    Namespace namespace() {
        return namespaceOf(path.get(3));
    }

    TableIdentifier table() {
        return TableIdentifier.of(namespace(), path.get(5));
    }

    <T extends RESTRequest> T request(Class<T> type) {
        return CatalogJson.read(body, type);
    }

    Optional<String> parameter(String name) {
        return query.getOrDefault(name, List.of()).stream().findFirst().filter(value -> !value.isEmpty());
    }

    /** Whether the call is to an endpoint written as {@code METHOD /v1/{prefix}/...}. */
    boolean isTo(String endpoint) {
        String[] parts = endpoint.split(" ?/", -1);
        return parts[0].equals(method)
                && parts.length == path.size() + 1
                && IntStream.range(0, path.size())
                        .allMatch(at -> parts[at + 1].startsWith("{") || parts[at + 1].equals(path.get(at)));
    }
}
