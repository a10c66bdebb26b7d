package dev.millrace.server.logging;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;

/** How an event of the log is written. */
public enum LogFormat {
    /** A line, and then the lines of the stack trace. */
    TEXT,
    /** One object on one line, with the stack trace as a member. */
    JSON;

    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("yyyy-MM-dd'T'HH:mm:ss.SSSXXX", Locale.ROOT);

    /** The result ends with a line break. */
    String format(OffsetDateTime time, Level level, String logger, String message, @Nullable Throwable failure) {
        if (this == TEXT) {
            return TIME.format(time) + " " + level + " " + logger.substring(logger.lastIndexOf('.') + 1) + " - "
                    + message + System.lineSeparator() + (failure == null ? "" : stackTraceOf(failure));
        }
        ObjectNode event = JsonNodeFactory.instance
                .objectNode()
                .put("time", TIME.format(time))
                .put("level", level.name())
                .put("logger", logger)
                .put("message", message);
        if (failure != null) {
            event.put("stackTrace", stackTraceOf(failure));
        }
        return event + "\n";
    }

    private static String stackTraceOf(Throwable failure) {
        StringWriter text = new StringWriter();
        failure.printStackTrace(new PrintWriter(text));
        return text.toString();
    }
}
