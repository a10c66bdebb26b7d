package dev.millrace.server.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.base.FileWatch;
import dev.millrace.server.SecuritySettings;
import dev.millrace.server.ServerSettings;
import dev.millrace.server.StartException;
import dev.millrace.server.declared.DeclaredStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigFileTest {
    private static final String USER = """
            credentials:
              - accessKeyId: K
                principal: arn:aws:iam::111111111111:user/u
                secretAccessKey: %s
            """;

    private final Map<String, String> environment = new HashMap<>();

    @TempDir
    private Path directory;

    @Test
    void variablesAreExpandedInTextsNumbersAndSwitches() throws IOException {
        environment.putAll(
                Map.of("PORT", "81", "ON", "yes", "HOURS", "48", "TEAM", "a: [b] # ${PORT}", "WORD", "null"));

        ServerSettings settings = settingsOf("""
                port: ${PORT}
                test-controls: ${ON}
                streams:
                  orders:
                    RetentionPeriodHours: ${HOURS}
                    Tags:
                      team: ${TEAM}
                      word: ${WORD}
                      kept: $${PORT} ${aws:username} ${a-b.c:sub} ${*} !{timestamp:yyyy} $PORT $$ ${PORT}${ON}
                """);

        DeclaredStream stream = (DeclaredStream) settings.declarations().get(0).wanted();
        assertThat(settings.address().getPort()).isEqualTo(81);
        assertThat(settings.testControls()).isTrue();
        assertThat(stream.retentionHours()).isEqualTo(48);
        assertThat(stream.request().tags())
                .isEqualTo(Map.of(
                        "team", "a: [b] # ${PORT}",
                        "word", "null",
                        "kept", "${PORT} ${aws:username} ${a-b.c:sub} ${*} !{timestamp:yyyy} $PORT $$ 81yes"));
    }

    @Test
    void aReloadOfTheCredentialsExpandsTooAndRefusesAnUnsetName() throws IOException {
        environment.putAll(Map.of("OLD", "old", "NEW", "new"));
        SecuritySettings.IdentitySource source =
                settingsOf(USER.formatted("${OLD}")).security().identities();

        save(USER.formatted("${NEW}"));
        assertThat(source.read(new FileWatch()).users().get("K").credential().secret())
                .isEqualTo("new");

        save(USER.formatted("${ABSENT}"));
        assertThatThrownBy(() -> source.read(new FileWatch()))
                .hasMessageContaining("line 4: 'secretAccessKey' names ${ABSENT}");
    }

    @Test
    void anotherCommandNeedsOnlyTheVariablesOfItsOwnSettings() throws IOException {
        environment.put("RING", "ring.json");
        String file = save("keyring: ${RING}\niceberg-token: ${ABSENT}\n" + USER.formatted("${ABSENT}"));

        assertThat(errorsOf(0, "keys", "--config", file, "create")).isEmpty();
        assertThat(directory.resolve("ring.json")).exists();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "secrets: {s: {password: *MARKER}}",
                "secrets: {s: {password: !MARKER!x y}}",
                "secrets: {s: {password: \"\\UMARKER00\"}}",
                "secrets: {s: {password: @MARKER}}",
                "secrets: {s: {password: a,MARKER}}",
                "secrets: {s: {password: \"MARKER}}",
                "secrets: {s: {password: ${SECRET}}}",
                "secrets: {s: {password: '${ABSENT:-MARKER}'}}",
                "secrets: {s: {password: '${ABSENT-MARKER}'}}",
                "credentials: [{secretAccessKey:MARKER}]",
                "port: ${SECRET}",
                "kafka: ${SECRET}",
                "host-names: ${SECRET}",
                "insecure: ${SECRET}",
                "streams: {a: {ShardCount: '${SECRET}'}}"
            })
    void noMistakeQuotesASecret(String text) throws IOException {
        environment.put("SECRET", "MARKER/");

        assertThat(errorsOf(2, "serve", "--config", save(text)))
                .contains("line 1")
                .doesNotContainIgnoringCase("MARKER");
    }

    @Test
    void allMistakesAreReportedAtOnceInTheOrderOfTheFile() throws IOException {
        Files.writeString(directory.resolve("policy.json"), "{\n  \"Statement\": [,]\n}");
        Files.writeString(directory.resolve("order.json"), "{\r\n\r\n  \"type\" \"object\"}");
        String file = save("""
                prot: 1
                port: 70000
                max-connections: 0
                max-in-flight-mib: 1
                s3-endpoint: ${ABSENT}
                s3-region: eu-west-1
                functions:
                  f:
                    url: nowhere
                    concurrency: 0
                credentials:
                  - accessKeyId: K
                    secretAccessKey: s
                    principal: nobody
                    policies: [policy.json]
                streams:
                  a:
                    Shards: 2
                    RetentionPeriodHours: 1
                schemas:
                  order: {DataFormat: JSON, file: order.json}
                kafka: a:1
                kafka-topic-prefix: a.b
                """);

        assertThat(errorsOf(2, "serve", "--config", file)
                        .replace(directory + "/", "")
                        .lines())
                .zipSatisfy(
                        List.of(
                                "1: unknown key 'prot'",
                                "2: 'port': --port must be from 0 to 65535",
                                "3: 'max-connections'",
                                "4: 'max-in-flight-mib'",
                                "5: 's3-endpoint' names ${ABSENT}",
                                "9: 'url' must be a URL",
                                "10: 'concurrency'",
                                "14: 'principal'",
                                "15: the policy file policy.json is not valid JSON at line 2, column 17",
                                "18: unknown key 'Shards'",
                                "19: 'RetentionPeriodHours'",
                                "21: the schema file order.json is not valid JSON at line 3, column 10",
                                "23: 'kafka-topic-prefix'"),
                        (line, expected) -> assertThat(line).startsWith("millrace: millrace.yaml, line " + expected));
    }

    @Test
    void theVariablesOfAKubernetesServiceAreNoSettings() throws IOException {
        for (String service : List.of("MILLRACE", "MILLRACE_KAFKA")) {
            environment.putAll(Map.of(
                    service + "_PORT", "tcp://10.0.0.1:4567",
                    service + "_PORT_4567_TCP", "tcp://10.0.0.1:4567",
                    service + "_PORT_4567_TCP_PORT", "4567",
                    service + "_SERVICE_HOST", "10.0.0.1",
                    service + "_SERVICE_PORT", "4567",
                    service + "_NAME", "/web/millrace"));
        }

        ServerSettings settings = settingsOf("port: 81");

        assertThat(settings.address().getPort()).isEqualTo(81);
        assertThat(settings.kafka()).isNull();
    }

    private String errorsOf(int exitCode, String... arguments) {
        StringWriter errors = new StringWriter();
        int code = Main.commandLine(
                        environment,
                        InstantSource.system(),
                        settings -> {
                            throw new StartException("The file was accepted");
                        },
                        arguments)
                .setOut(new PrintWriter(new StringWriter()))
                .setErr(new PrintWriter(errors))
                .execute(arguments);
        assertThat(code).as("%s", errors).isEqualTo(exitCode);
        return errors.toString();
    }

    private ServerSettings settingsOf(String text) throws IOException {
        return Main.settingsOf(List.of("--config", save(text)), environment, List.of());
    }

    private String save(String text) throws IOException {
        return Files.writeString(directory.resolve("millrace.yaml"), text).toString();
    }
}
