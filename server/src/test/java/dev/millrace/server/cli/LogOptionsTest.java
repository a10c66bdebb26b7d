package dev.millrace.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.server.logging.LogProvider;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;
import org.slf4j.ILoggerFactory;
import org.slf4j.Logger;

@Isolated("It replaces standard error")
class LogOptionsTest {
    private final ILoggerFactory loggers = new LogProvider().getLoggerFactory();
    private final Logger ours = loggers.getLogger("dev.millrace.server.Server");

    @Test
    void byDefaultAnEventIsALineOfTextAndDebugIsOff() {
        String log = logOf(Map.of(), () -> {
            ours.debug("hidden");
            ours.info("Reloaded the {}", "keyring");
        });

        assertThat(log).matches("\\d{4}-\\d\\d-\\d\\dT[\\d:]{8}\\.\\d{3}\\S+ INFO Server - Reloaded the keyring\\R");
    }

    @Test
    void anEventInJsonIsOneLineWithItsStackTrace() throws IOException {
        String log = logOf(Map.of("MILLRACE_LOG_FORMAT", "JSON", "MILLRACE_LOG_LEVEL", "warn"), () -> {
            ours.info("hidden");
            ours.warn("a {}", "\"café\"\r\n\\", new IllegalStateException("b", new IOException("c")));
        });

        JsonNode event = new ObjectMapper().readTree(log);
        assertThat(log).hasLineCount(1);
        assertThat(event.path("level").asText()).isEqualTo("WARN");
        assertThat(event.path("message").asText()).isEqualTo("a \"café\"\r\n\\");
        assertThat(event.path("stackTrace").asText())
                .contains("\tat dev.millrace", "Caused by: java.io.IOException: c");
    }

    @Test
    void theFinestLevelOpensNoLibrary() {
        String log = logOf(Map.of("MILLRACE_LOG_LEVEL", "trace"), () -> {
            ours.trace("ours");
            for (String library : List.of(
                    "software.amazon.awssdk.request",
                    "org.apache.hc.client5.http.wire",
                    "org.apache.kafka.clients.NetworkClient",
                    "io.netty.handler.logging.LoggingHandler",
                    "org.sqlite.core.NativeDB")) {
                loggers.getLogger(library).debug("theirs");
            }
        });

        assertThat(log).contains("TRACE Server - ours").doesNotContain("theirs");
    }

    @Test
    void theFailureThatALibraryLogsLosesItsMessage() {
        String log = logOf(
                Map.of(),
                () -> loggers.getLogger("org.apache.iceberg.rest.HTTPClient")
                        .error("Failed to parse an error response", new IOException("Unrecognized token 'hunter2'")));

        assertThat(log).contains("Failed to parse", "java.io.IOException").doesNotContain("hunter2");
    }

    private static String logOf(Map<String, String> environment, Runnable events) {
        Main.settingsOf(List.of(), environment, List.of());
        PrintStream before = System.err;
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        System.setErr(new PrintStream(log, true, UTF_8));
        try {
            events.run();
            return log.toString(UTF_8);
        } finally {
            System.setErr(before);
            Main.settingsOf(List.of(), Map.of(), List.of());
        }
    }
}
