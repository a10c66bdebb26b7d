package dev.millrace.server.cli;

import dev.millrace.server.logging.Log;
import dev.millrace.server.logging.LogFormat;
import org.slf4j.event.Level;
import picocli.CommandLine.Option;

/** The settings of {@code millrace serve} that concern its log. */
@SuppressWarnings({"NullAway.Init", "FieldCanBeFinal"}) // picocli sets the fields.
final class LogOptions {
    @Option(
            names = "--log-level",
            paramLabel = "LEVEL",
            defaultValue = "info",
            description =
                    "error, warn, info, debug or trace. The last two add only Millrace's own lines (default: info).")
    private Level level;

    @Option(
            names = "--log-format",
            paramLabel = "text|json",
            defaultValue = "text",
            description = "Plain lines, or one JSON object on each line (default: text).")
    private LogFormat format;

    void apply() {
        Log.configure(level, format);
    }
}
