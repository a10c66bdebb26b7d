package dev.millrace.server.cli;

import static java.util.stream.Collectors.toMap;

import dev.millrace.delivery.functions.FunctionSettings;
import java.time.Duration;
import java.util.Map;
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

    /** Its mistakes are IllegalArgumentExceptions, with a message for the user. */
    FunctionSettings settings(ConfigFile file) {
        return new FunctionSettings(
                file.section(SECTION).stream()
                        .collect(toMap(function -> function.key().strip(), FunctionOptions::hostOf)),
                lambdaEndpoint == null ? null : OptionValues.url("--lambda-endpoint", lambdaEndpoint));
    }

    private static FunctionSettings.Host hostOf(Section function) {
        Map<String, Section> members = function.isText()
                ? Map.of("url", function)
                : function.membersAmong("url", "concurrency", "timeout-seconds", "role");
        Section url = members.get("url");
        Section concurrency = members.get("concurrency");
        Section timeout = members.get("timeout-seconds");
        Section role = members.get("role");
        if (role != null && !role.text().strip().matches("arn:aws[a-z-]*:iam::\\d{12}:role/[\\w+=,.@/-]{1,512}")) {
            throw role.mistake("'role' must be the ARN of a role");
        }
        if (url == null) {
            throw function.mistake("the function '" + function.key() + "' needs a url");
        }
        return new FunctionSettings.Host(
                OptionValues.url(url.source(), url.text()),
                concurrency == null ? FunctionSettings.DEFAULT_CONCURRENCY : concurrency.number(1, 1000),
                timeout == null ? FunctionSettings.DEFAULT_TIMEOUT : Duration.ofSeconds(timeout.number(1, 900)),
                role == null ? null : role.text().strip());
    }
}
