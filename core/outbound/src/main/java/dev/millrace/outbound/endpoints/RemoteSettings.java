package dev.millrace.outbound.endpoints;

import java.net.URI;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The operator's addresses for what requests name by an ARN or a URL.
 *
 * @param endpoints by ARN, or by URL prefix
 * @param allowedHosts other hosts that callers may name, such as {@code *.example.com}; null allows all
 * @param secrets by ARN or by name
 * @param secretsEndpoint Secrets Manager or a compatible service, for every other secret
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
