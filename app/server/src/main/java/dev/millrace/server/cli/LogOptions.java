package dev.millrace.server.cli;

import dev.millrace.server.logging.Log;
import dev.millrace.server.logging.LogFormat;
import java.util.Map;
import org.slf4j.event.Level;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** The settings of {@code millrace serve} that concern its log. */
@SuppressWarnings({"NullAway.Init", "FieldCanBeFinal"}) // picocli sets the fields.
final class LogOptions {
    private static final String FORMAT_FLAG = "--log-format";

    @Option(
            names = "--log-level",
            paramLabel = "LEVEL",
            defaultValue = "info",
            description =
                    "error, warn, info, debug or trace. The last two add only Millrace's own lines (default: info).")
    private Level level;

    @Option(
            names = FORMAT_FLAG,
            paramLabel = "text|json",
            defaultValue = "text",
            description = "Plain lines, or one JSON object on each line (default: text).")
    private LogFormat format;

    /**
     * Sets the log format for an error that occurred before {@link #apply}. The format comes from the flag or the
     * variable, if possible.
     */
    static void applyFormatIn(String[] arguments, Map<String, String> environment) {
        LogOptions options = new LogOptions();
        CommandLine parser = new CommandLine(options)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExpandAtFiles(false);
        parser.getCommandSpec().parser().collectErrors(true).unmatchedArgumentsAllowed(true);
        boolean isJson = parser.parseArgs(arguments).hasMatchedOption(FORMAT_FLAG)
                ? options.format == LogFormat.JSON
                : environment.getOrDefault("MILLRACE_LOG_FORMAT", "").strip().equalsIgnoreCase("json");
        if (isJson) {
            Log.configure(Level.INFO, LogFormat.JSON);
        }
    }

    void apply() {
        Log.configure(level, format);
    }
}
