package dev.millrace.iceberg.rest;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.access.Actor;
import dev.millrace.iceberg.catalog.Catalogs;
import dev.millrace.iceberg.catalog.Warehouse;
import dev.millrace.objects.s3.S3Settings;
import java.net.URLEncoder;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.rest.Endpoint;
import org.apache.iceberg.rest.responses.ConfigResponse;
import org.jspecify.annotations.Nullable;

/**
 * A client's first call, which tells it its warehouse and where the files are.
 *
 * @param s3 null if the buckets are local
 */
record CatalogConfig(Catalogs catalogs, @Nullable S3Settings s3, List<Endpoint> endpoints) {
    // Iceberg's default of 32 MiB is more than one request to this server can carry.
    private static final int PART_BYTES = 8 << 20;

    /** Never returns real credentials. A server without credentials accepts any, so it suggests dummy ones. */
    ConfigResponse answer(CatalogCall call) {
        Warehouse warehouse =
                call.parameter("warehouse").map(Warehouse::parse).orElseGet(() -> onlyWarehouse(call.caller()));
        Catalogs.authorize(call.caller(), warehouse.permissionTo("GetTableBucket"));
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
                .withEndpoints(endpoints)
                .build();
    }

    private Warehouse onlyWarehouse(Actor caller) {
        List<Warehouse> all = catalogs.embeddedWarehouses().stream()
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
}
