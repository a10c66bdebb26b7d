package dev.millrace.server.cli;

import dev.millrace.cli.options.ConfigNode;
import dev.millrace.cli.options.OptionValues;
import dev.millrace.outbound.functions.FunctionSettings;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The settings of {@code millrace serve} that say where Lambda functions run. */
final class FunctionOptions {
    static final String SECTION = "functions";

    @Option(
            names = "--lambda-endpoint",
            paramLabel = "URL",
            description =
                    "Call functions that the file does not list through Lambda's API here, signed as for --s3-endpoint.")
    private @Nullable String lambdaEndpoint;

    /** Returns the settings. Invalid options throw IllegalArgumentException, with a message for the user. */
    FunctionSettings settings(ConfigFile file) {
        return new FunctionSettings(
                file.section(SECTION, FunctionOptions::hostOf),
                lambdaEndpoint == null ? null : OptionValues.url("--lambda-endpoint", lambdaEndpoint));
    }

    private static Optional<FunctionSettings.Host> hostOf(ConfigNode function) {
        Map<String, ConfigNode> members = function.isText()
                ? Map.of("url", function)
                : function.membersAmong("url", "concurrency", "timeout-seconds", "role");
        int concurrency = ConfigNode.read(members, "concurrency", given -> given.number(1, 1000))
                .orElse(FunctionSettings.DEFAULT_CONCURRENCY);
        Duration timeout = ConfigNode.read(
                        members, "timeout-seconds", given -> Duration.ofSeconds(given.number(1, 900)))
                .orElse(FunctionSettings.DEFAULT_TIMEOUT);
        String role = ConfigNode.read(members, "role", FunctionOptions::roleOf).orElse(null);
        if (!members.containsKey("url")) {
            throw function.mistake("the function '" + function.key() + "' needs a url");
        }
        return ConfigNode.read(members, "url", url -> OptionValues.url(url.source(), url.text()))
                .map(url -> new FunctionSettings.Host(url, concurrency, timeout, role));
    }

    private static String roleOf(ConfigNode role) {
        String arn = role.text().strip();
        if (!arn.matches("arn:aws[a-z-]*:iam::\\d{12}:role/[\\w+=,.@/-]{1,512}")) {
            throw role.mistake("'role' must be the ARN of a role");
        }
        return arn;
    }
}
