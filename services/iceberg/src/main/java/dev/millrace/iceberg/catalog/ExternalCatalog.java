package dev.millrace.iceberg.catalog;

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
 * @param warehouse null to name each table bucket by its ARN, or for Glue by the id of its catalog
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
    // The delivery has its own retries.
    static final Map<String, String> HTTP_PROPERTIES = Map.of(
            "rest.client.max-retries", "1",
            "rest.client.connection-timeout-ms", "5000",
            "rest.client.socket-timeout-ms", "20000");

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
        Map<String, String> properties = new HashMap<>(HTTP_PROPERTIES);
        properties.put("uri", uri.toString());
        properties.put("warehouse", warehouseOf(tableBucket));
        // CatalogClients authenticates.
        properties.put("rest.auth.type", "none");
        properties.put("rest-metrics-reporting-enabled", "false");
        return properties;
    }

    /** Glue chooses no location for a new table, unless its catalog stands for a table bucket. */
    boolean needsLocations(Warehouse tableBucket) {
        return isGlue() && !warehouseOf(tableBucket).contains("s3tablescatalog/");
    }

    private String warehouseOf(Warehouse tableBucket) {
        if (warehouse != null) {
            return warehouse;
        }
        return isGlue() ? tableBucket.glueCatalogId() : tableBucket.toString();
    }

    private boolean isGlue() {
        return signing != null && signing.name().equals("glue");
    }

    @Override
    public String toString() {
        return uri.toString();
    }
}
