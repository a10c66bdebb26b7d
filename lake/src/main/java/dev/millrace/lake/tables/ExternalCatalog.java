package dev.millrace.lake.tables;

import java.net.URI;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An Iceberg REST catalog that holds the tables in place of the embedded one.
 *
 * @param warehouse null to name each table bucket by its ARN
 * @param credential {@code CLIENT:SECRET} for OAuth 2, in place of a token
 */
public record ExternalCatalog(
        URI uri,
        @Nullable String warehouse,
        @Nullable String token,
        @Nullable String credential,
        @Nullable String scope) {
    Map<String, String> properties(Warehouse tableBucket) {
        Map<String, @Nullable String> properties = new HashMap<>();
        properties.put("uri", uri.toString());
        properties.put("warehouse", warehouse == null ? tableBucket.toString() : warehouse);
        properties.put("rest.auth.type", token == null && credential == null ? "none" : "oauth2");
        properties.put("oauth2-server-uri", uri.toString().replaceFirst("/*$", "/v1/oauth/tokens"));
        properties.put("token", token);
        properties.put("credential", credential);
        properties.put("scope", scope);
        // A client lasts for one batch, and the delivery has its own retries.
        properties.put("token-refresh-enabled", "false");
        properties.put("rest.client.max-retries", "1");
        properties.put("rest.client.connection-timeout-ms", "5000");
        properties.put("rest.client.socket-timeout-ms", "20000");
        properties.put("rest-metrics-reporting-enabled", "false");
        Map<String, String> given = new HashMap<>();
        properties.forEach((name, value) -> {
            if (value != null) {
                given.put(name, value);
            }
        });
        return given;
    }

    @Override
    public String toString() {
        return uri.toString();
    }
}
