package dev.millrace.lake.rest;

import dev.millrace.access.Actor;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * A request to the REST catalog, in a form that outlives the event loop's call.
 *
 * @param path its decoded segments, from {@code v1} on
 * @param origin the URL of this server as the client knows it
 */
@SuppressWarnings("ArrayRecordComponent") // Calls are not compared.
record CatalogCall(
        String method, List<String> path, Map<String, List<String>> query, byte[] body, String origin, Actor caller) {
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
