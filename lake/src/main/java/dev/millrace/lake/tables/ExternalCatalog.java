package dev.millrace.lake.tables;

import java.net.URI;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * An Iceberg REST catalog that holds the tables in place of the embedded one.
 *
 * @param warehouse null to name each table bucket by its ARN
 * @param credential {@code CLIENT:SECRET} for OAuth 2, in place of a token
 * @param tokenUrl null for the catalog's own
 * @param signing null unless calls are signed with the server's own credentials
 */
public record ExternalCatalog(
        URI uri,
        @Nullable String warehouse,
        @Nullable String token,
        @Nullable String credential,
        @Nullable String scope,
        @Nullable URI tokenUrl,
        @Nullable Signing signing) {
    /** The service and the region in a SigV4 signature. */
    public record Signing(String name, String region) {
        private static final Pattern AWS_HOST = Pattern.compile(
                ".*?\\b(glue|s3tables)(?:-fips)?\\.([a-z0-9-]+)\\.(?:(?:vpce\\.)?amazonaws\\.com(?:\\.cn)?|api\\.aws)");

        /** Returns those of a catalog that is on Glue's or S3 Tables' own host. */
        public static Optional<Signing> ofHost(URI catalog) {
            Matcher host = AWS_HOST.matcher(catalog.getHost().toLowerCase(Locale.ROOT));
            return host.matches() ? Optional.of(new Signing(host.group(1), host.group(2))) : Optional.empty();
        }
    }

    Map<String, String> properties(Warehouse tableBucket) {
        Map<String, @Nullable String> properties = new HashMap<>();
        properties.put("uri", uri.toString());
        properties.put("warehouse", warehouse == null ? tableBucket.toString() : warehouse);
        properties.put("rest.auth.type", token == null && credential == null ? "none" : "oauth2");
        properties.put(
                "oauth2-server-uri",
                tokenUrl != null ? tokenUrl.toString() : uri.toString().replaceFirst("/*$", "/v1/oauth/tokens"));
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
