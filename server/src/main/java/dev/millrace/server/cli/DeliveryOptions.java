package dev.millrace.server.cli;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.delivery.functions.FunctionSettings;
import dev.millrace.delivery.remote.RemoteSettings;
import dev.millrace.lake.buckets.S3Settings;
import dev.millrace.lake.tables.ExternalCatalog;
import dev.millrace.server.DeliverySettings;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The settings of {@code millrace serve} that concern buckets, tables and buffering. */
final class DeliveryOptions {
    @Option(
            names = "--max-buffer-seconds",
            paramLabel = "N",
            description = "Deliver every record within this time, whatever a channel or a Firehose stream says.")
    private @Nullable Integer maxBufferSeconds;

    @Option(
            names = "--s3-endpoint",
            paramLabel = "URL",
            description =
                    "Keep buckets on this S3 service, not in DIR/buckets. Its credentials come from AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or from the AWS profile.")
    private @Nullable String s3Endpoint;

    @Option(names = "--s3-region", paramLabel = "REGION", description = "Region of that service (default: us-east-1).")
    private @Nullable String s3Region;

    @Option(
            names = "--iceberg-catalog",
            paramLabel = "URL",
            description = "Keep tables in this Iceberg REST catalog, not in the embedded one.")
    private @Nullable String catalog;

    @Option(
            names = "--iceberg-warehouse",
            paramLabel = "NAME",
            description = "Warehouse in that catalog (default: each table bucket's ARN).")
    private @Nullable String warehouse;

    @Option(names = "--iceberg-token", paramLabel = "TOKEN", description = "Bearer token for that catalog.")
    private @Nullable String token;

    @Option(
            names = "--iceberg-credential",
            paramLabel = "CLIENT:SECRET",
            description = "OAuth 2 client of that catalog, in place of a token.")
    private @Nullable String credential;

    @Option(
            names = "--iceberg-scope",
            paramLabel = "SCOPE",
            description = "OAuth 2 scope to ask for (default: catalog).")
    private @Nullable String scope;

    /** Its mistakes are IllegalArgumentExceptions, with a message for the user. */
    DeliverySettings settings(FunctionSettings functions, RemoteSettings remotes) {
        if (maxBufferSeconds != null && maxBufferSeconds < 0) {
            throw new IllegalArgumentException("--max-buffer-seconds must not be negative");
        }
        requireWith("--s3-region", s3Region, "--s3-endpoint", s3Endpoint);
        requireWith("--iceberg-warehouse", warehouse, "--iceberg-catalog", catalog);
        requireWith("--iceberg-token", token, "--iceberg-catalog", catalog);
        requireWith("--iceberg-credential", credential, "--iceberg-catalog", catalog);
        requireWith("--iceberg-scope", scope, "--iceberg-credential", credential);
        if (token != null && credential != null) {
            throw new IllegalArgumentException("--iceberg-token and --iceberg-credential exclude each other");
        }
        return new DeliverySettings(
                s3Endpoint == null
                        ? null
                        : new S3Settings(
                                OptionValues.url("--s3-endpoint", s3Endpoint),
                                requireNonNullElse(s3Region, "us-east-1")),
                catalog == null
                        ? null
                        : new ExternalCatalog(
                                OptionValues.url("--iceberg-catalog", catalog), warehouse, token, credential, scope),
                maxBufferSeconds == null ? DeliverySettings.NO_CAP : Duration.ofSeconds(maxBufferSeconds),
                functions,
                remotes);
    }

    private static void requireWith(String flag, @Nullable String value, String needed, @Nullable String neededValue) {
        if (value != null && neededValue == null) {
            throw new IllegalArgumentException(flag + " needs " + needed);
        }
    }
}
