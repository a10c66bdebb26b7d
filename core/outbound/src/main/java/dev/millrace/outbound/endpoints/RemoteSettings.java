package dev.millrace.outbound.endpoints;

import java.net.URI;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where the things are that the API names by an ARN or by a fixed host.
 *
 * @param endpoints by such an ARN, or by the start of such a URL
 * @param allowedHosts the others that callers may name, such as {@code *.example.com}; null for any
 * @param secrets by ARN or by name
 * @param secretsEndpoint Secrets Manager, or what speaks its API, for every other secret
 */
public record RemoteSettings(
        Map<String, Endpoint> endpoints,
        @Nullable List<String> allowedHosts,
        Map<String, Map<String, String>> secrets,
        @Nullable URI secretsEndpoint) {
    public static final RemoteSettings NONE = new RemoteSettings(Map.of(), null, Map.of(), null);

    @Override
    public String toString() {
        return "endpoints " + endpoints.keySet() + ", secrets " + secrets.keySet();
    }
}
