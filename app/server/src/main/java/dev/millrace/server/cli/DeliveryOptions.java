package dev.millrace.server.cli;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.cli.options.OptionValues;
import dev.millrace.iceberg.catalog.ExternalCatalog;
import dev.millrace.objects.s3.S3Settings;
import dev.millrace.outbound.endpoints.RemoteSettings;
import dev.millrace.outbound.functions.FunctionSettings;
import dev.millrace.server.DeliverySettings;
import java.net.URI;
import java.time.Duration;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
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
                    "Keep buckets on this S3 service, not in DIR/buckets. Calls are signed with the server's own AWS credentials: from AWS_ACCESS_KEY_ID and its like, a web identity, the AWS profile or a container's role.")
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

    @Option(
            names = "--iceberg-token-url",
            paramLabel = "URL",
            description = "Where that client gets its tokens (default: the catalog's /v1/oauth/tokens).")
    private @Nullable String tokenUrl;

    @Option(
            names = "--iceberg-signing-name",
            paramLabel = "SERVICE",
            description =
                    "Sign calls to that catalog with SigV4 for this service, such as glue or s3tables (default: the one in an AWS host's name).")
    private @Nullable String signingName;

    @Option(
            names = "--iceberg-signing-region",
            paramLabel = "REGION",
            description = "Region to sign them for (default: the one in an AWS host's name, or --s3-region).")
    private @Nullable String signingRegion;

    @Option(
            names = "--instance-role",
            description =
                    "Allow the role of the EC2 instance as the server's own AWS credentials, from its metadata service.")
    private boolean instanceRole;

    /** Returns the settings. Invalid options throw IllegalArgumentException, with a message for the user. */
    DeliverySettings settings(FunctionSettings functions, RemoteSettings remotes) {
        if (maxBufferSeconds != null && maxBufferSeconds < 0) {
            throw new IllegalArgumentException("--max-buffer-seconds must not be negative");
        }
        requireWith("--s3-region", s3Region, "--s3-endpoint", s3Endpoint);
        requireWith("--iceberg-warehouse", warehouse, "--iceberg-catalog", catalog);
        requireWith("--iceberg-token", token, "--iceberg-catalog", catalog);
        requireWith("--iceberg-credential", credential, "--iceberg-catalog", catalog);
        requireWith("--iceberg-scope", scope, "--iceberg-credential", credential);
        requireWith("--iceberg-token-url", tokenUrl, "--iceberg-credential", credential);
        requireWith("--iceberg-signing-name", signingName, "--iceberg-catalog", catalog);
        requireWith("--iceberg-signing-region", signingRegion, "--iceberg-catalog", catalog);
        if (Stream.of(token, credential, signingName).filter(Objects::nonNull).count() > 1) {
            throw new IllegalArgumentException(
                    "--iceberg-token, --iceberg-credential and --iceberg-signing-name exclude each other");
        }
        return new DeliverySettings(
                s3Endpoint == null
                        ? null
                        : new S3Settings(
                                OptionValues.url("--s3-endpoint", s3Endpoint),
                                requireNonNullElse(s3Region, "us-east-1")),
                catalog == null ? null : catalogAt(OptionValues.url("--iceberg-catalog", catalog)),
                maxBufferSeconds == null ? DeliverySettings.NO_CAP : Duration.ofSeconds(maxBufferSeconds),
                functions,
                remotes,
                instanceRole);
    }

    private ExternalCatalog catalogAt(URI uri) {
        return new ExternalCatalog(
                uri,
                warehouse,
                token,
                credential,
                scope,
                tokenUrl == null ? null : OptionValues.url("--iceberg-token-url", tokenUrl),
                signingAt(uri));
    }

    private ExternalCatalog.@Nullable Signing signingAt(URI uri) {
        Optional<ExternalCatalog.Signing> ofHost =
                ExternalCatalog.Signing.ofHost(uri).filter(found -> token == null && credential == null);
        String name = signingName != null
                ? signingName
                : ofHost.map(ExternalCatalog.Signing::name).orElse(null);
        requireWith("--iceberg-signing-region", signingRegion, "--iceberg-signing-name", name);
        String region = signingRegion != null
                ? signingRegion
                : ofHost.map(ExternalCatalog.Signing::region).orElse(requireNonNullElse(s3Region, "us-east-1"));
        return name == null
                ? null
                : new ExternalCatalog.Signing(
                        signingPart("--iceberg-signing-name", name), signingPart("--iceberg-signing-region", region));
    }

    private static String signingPart(String flag, String value) {
        String part = value.strip().toLowerCase(Locale.ROOT);
        if (!part.matches("[a-z0-9_-]+")) {
            throw new IllegalArgumentException(flag + " takes letters, digits and hyphens, not '" + value + "'");
        }
        return part;
    }

    private static void requireWith(String flag, @Nullable String value, String needed, @Nullable String neededValue) {
        if (value != null && neededValue == null) {
            throw new IllegalArgumentException(flag + " needs " + needed);
        }
    }
}
