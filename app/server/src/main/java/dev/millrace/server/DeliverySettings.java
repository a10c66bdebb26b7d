package dev.millrace.server;

import dev.millrace.iceberg.catalog.ExternalCatalog;
import dev.millrace.objects.s3.S3Settings;
import dev.millrace.outbound.endpoints.RemoteSettings;
import dev.millrace.outbound.functions.FunctionSettings;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Where deliveries go, and how long they may wait.
 *
 * @param s3 null for buckets in the data directory
 * @param catalog null for the embedded one
 * @param longestWait caps every buffering wait
 * @param instanceRole whether the server's own credentials may be those of its EC2 instance
 */
public record DeliverySettings(
        @Nullable S3Settings s3,
        @Nullable ExternalCatalog catalog,
        Duration longestWait,
        FunctionSettings functions,
        RemoteSettings remotes,
        boolean instanceRole) {
    public static final Duration NO_CAP = Duration.ofSeconds(Integer.MAX_VALUE);
}
