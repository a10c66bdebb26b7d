package dev.millrace.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.server.declared.Declaration;
import dev.millrace.server.declared.Declared;
import dev.millrace.server.declared.DeclaredStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.services.glue.model.CreateSchemaRequest;

class DeclarationFileTest {
    private static final String CLEAN = """
            streams:
              orders: {ShardCount: 2, Tags: {team: caf\u00e9, code: 007}}
            schemas:
              order: {DataFormat: JSON, file: order.json}
            """;
    private static final String SCHEMA = "{\n  \"title\": \"caf\u00e9\"\n}\n";

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE"})
    void filesAsPeopleSaveThemDeclareTheSame(String charset) throws IOException {
        Files.writeString(directory.resolve("order.json"), SCHEMA);
        List<Declared> clean = read(CLEAN.getBytes(UTF_8));

        Files.write(directory.resolve("order.json"), ("\ufeff" + SCHEMA.replace("\n", "\r\n")).getBytes(charset));
        String saved = "\ufeff"
                + CLEAN.replace("\n", "\r\n\r\n")
                        .replace("ShardCount", "shard-count")
                        .replace("streams", "Streams");

        assertThat(read(saved.getBytes(charset))).isEqualTo(clean);
        assertThat(((DeclaredStream) clean.get(0)).request().tags())
                .isEqualTo(Map.of("team", "caf\u00e9", "code", "007"));
    }

    @Test
    void jsonThatIsWrittenAsItselfKeepsItsTypes() throws IOException {
        Declared schema =
                read("schemas: {a: {SchemaDefinition: {maximum: 1.5, open: false, const: '1', type: [string, null]}}}"
                                .getBytes(UTF_8))
                        .get(0);

        assertThat(((CreateSchemaRequest) schema.request()).schemaDefinition())
                .isEqualTo("{\"maximum\":1.5,\"open\":false,\"const\":\"1\",\"type\":[\"string\",null]}");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            streams: {a: {Shards: 2}}                                  | unknown key 'Shards'
            streams: {a: {ShardCount: two}}                            | 'ShardCount' must be a whole number, not 'two'
            streams: {a: {ShardCount: 1, shard-count: 2}}              | 'shard-count' is set twice
            streams: {a: {RetentionPeriodHours: 1}}                    | from 24 to 8760
            streams: {a: {StreamName: b}}                              | leave out 'StreamName'
            streams: {a: {account: 12}}                                | 12 digits
            streams: [a, b]                                            | expected lines of the form 'key: value'
            schemas: {a: {file: absent.json}}                          | absent.json does not exist
            tables: {a: }                                              | DATABASE.TABLE
            channels: {a: {S3DestinationConfiguration: {Bucket: b}}}   | unknown key 'Bucket'
            triggers: [{FunctionName: f}]                              | needs an 'EventSourceArn'
            """)
    void aMistakeIsNamedWithItsLine(String text, String message) {
        assertThatThrownBy(() -> read(("\n" + text).getBytes(UTF_8)))
                .hasMessageContainingAll("millrace.yaml, line 2: ", message);
    }

    private List<Declared> read(byte[] yaml) throws IOException {
        Path file = Files.write(directory.resolve("millrace.yaml"), yaml);
        return Main.settingsOf(List.of("--config", file.toString()), Map.of(), List.of()).declarations().stream()
                .map(Declaration::wanted)
                .toList();
    }
}
