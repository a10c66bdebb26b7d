package dev.millrace.server.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.server.logging.LogProvider;
import java.io.IOException;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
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

    @ParameterizedTest
    @CsvSource({
        "'', --port=x --log-format json, --port",
        "'', --prot --log-level=loud --log-format=JSON, --log-level",
        "'', --config=absent.yaml --log-format=json, absent.yaml",
        "json, --config=absent.yaml, absent.yaml"
    })
    void aMistakeThatComesBeforeTheSettingsIsInJsonToo(String variable, String flags, String named) throws IOException {
        String[] arguments = ("serve " + flags).split(" ", -1);

        String log = logOf(
                Map.of(),
                () -> assertThat(Main.commandLine(
                                        Map.of("MILLRACE_LOG_FORMAT", variable), InstantSource.system(), arguments)
                                .execute(arguments))
                        .isEqualTo(2));

        assertThat(new ObjectMapper().readTree(log).path("message").asText()).contains(named);
    }

    private static String logOf(Map<String, String> environment, Runnable events) {
        Main.settingsOf(List.of(), environment, List.of());
        try (CapturedLog log = new CapturedLog()) {
            events.run();
            return log.text();
        } finally {
            Main.settingsOf(List.of(), Map.of(), List.of());
        }
    }
}
