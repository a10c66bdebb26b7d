package dev.millrace.acceptance.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Encoding;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.SdkOperations;
import dev.millrace.acceptance.harness.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.kinesis.KinesisAsyncClient;

/** Goes through every operation that the newest SDK has. */
class OperationsTest {
    private static final List<String> OPERATIONS = SdkOperations.namesOf(KinesisAsyncClient.class);

    @Test
    void eachIsServedOrRefusedByNameJustAsTheCompatibilityPageSays() throws IOException {
        List<String> rows = Files.readAllLines(Repository.ROOT.resolve("docs/compatibility.md"));

        assertThat(OPERATIONS).hasSize(57).allSatisfy(operation -> {
            String type = Server.shared()
                    .raw()
                    .call(operation, Encoding.JSON, Map.of())
                    .document()
                    .path("__type")
                    .asText();
            String row = rows.stream()
                    .filter(line -> line.matches("\\|[^|]*\\b" + operation + "\\b.*"))
                    .findFirst()
                    .orElseThrow();

            assertThat(type)
                    .isIn(
                            row.contains("| Refused")
                                    ? List.of("UnsupportedOperationException")
                                    : List.of("", "ValidationException", "InvalidArgumentException"));
        });
    }
}
