package dev.millrace.cli;

import dev.millrace.cli.client.Connection;
import dev.millrace.cli.client.StreamName;
import dev.millrace.cli.options.OptionValues;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;
import software.amazon.awssdk.profiles.ProfileFile;
import software.amazon.awssdk.profiles.ProfileProperty;

/**
 * The options that choose a command's Kinesis endpoint. Values without a flag come from the same places as the AWS
 * CLI's.
 */
@SuppressWarnings({"NullAway.Init", "FieldCanBeFinal"}) // picocli sets the fields.
final class EndpointOptions {
    static final String CREDENTIALS =
            "Credentials come from AWS_ACCESS_KEY_ID and its like, a web identity, the AWS profile or a container's role.";

    @Option(
            names = {"--endpoint", "--endpoint-url"},
            paramLabel = "URL",
            description = "Any Kinesis endpoint (default: AWS_ENDPOINT_URL, or http://127.0.0.1:4567).")
    private @Nullable String endpoint;

    @Option(
            names = "--region",
            paramLabel = "REGION",
            description = "Default: AWS_REGION, the profile's, or us-east-1.")
    private @Nullable String region;

    @Option(
            names = "--ca-bundle",
            paramLabel = "FILE",
            description = "PEM certificates to trust (default: AWS_CA_BUNDLE).")
    private @Nullable Path caBundle;

    @Option(
            names = "--retry-seconds",
            paramLabel = "N",
            description = "Give up when calls have failed for so long (default: 60).")
    private int retrySeconds = 60;

    @Spec(Spec.Target.MIXEE)
    private CommandSpec command;

    private final Map<String, String> environment;

    /** The body of a command, which returns its exit code. An IllegalArgumentException is a usage error. */
    interface Work {
        int doAt(Connection connection) throws IOException;
    }

    EndpointOptions(Map<String, String> environment) {
        this.environment = environment;
    }

    int run(@Nullable StreamName stream, Work work) throws IOException {
        try (Connection connection = connect(stream)) {
            return work.doAt(connection);
        } catch (IllegalArgumentException e) {
            throw new ParameterException(command.commandLine(), e.getMessage());
        }
    }

    private Connection connect(@Nullable StreamName stream) {
        if (retrySeconds < 0) {
            throw new IllegalArgumentException("--retry-seconds cannot be negative");
        }
        URI uri = endpoint != null
                ? OptionValues.url("--endpoint", endpoint)
                : OptionValues.url(
                        "AWS_ENDPOINT_URL",
                        firstOf("AWS_ENDPOINT_URL_KINESIS", "AWS_ENDPOINT_URL").orElse("http://127.0.0.1:4567"));
        if (uri.getPort() > 0xffff) {
            throw new IllegalArgumentException("The port of " + uri + " is over 65535");
        }
        String chosen = Optional.ofNullable(region)
                .or(() -> Optional.ofNullable(stream).flatMap(StreamName::region))
                .or(() -> firstOf("AWS_REGION", "AWS_DEFAULT_REGION"))
                .or(() -> ProfileFile.defaultProfileFile()
                        .profile(firstOf("AWS_PROFILE").orElse("default"))
                        .flatMap(profile -> profile.property(ProfileProperty.REGION)))
                .orElse("us-east-1");
        return new Connection(new Connection.Settings(
                uri,
                chosen,
                caBundle != null
                        ? caBundle
                        : firstOf("AWS_CA_BUNDLE").map(Path::of).orElse(null),
                Duration.ofSeconds(retrySeconds)));
    }

    private Optional<String> firstOf(String... names) {
        return Stream.of(names)
                .map(name -> environment.getOrDefault(name, "").strip())
                .filter(value -> !value.isEmpty())
                .findFirst();
    }
}
