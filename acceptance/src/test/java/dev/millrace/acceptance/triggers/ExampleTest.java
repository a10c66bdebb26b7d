package dev.millrace.acceptance.triggers;

import static dev.millrace.acceptance.harness.Json.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Tools;
import java.io.File;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("embedded")
@Tag("integration")
class ExampleTest {
    @Test
    void shipsThePaidOrdersAndReportsTheBadOne() {
        // The CLI brings Python.
        String path = Tools.require("awscli", "bin") + File.pathSeparator + System.getenv("PATH");

        Program.Outcome outcome = new Program(
                        List.of(Repository.ROOT.resolve("examples/trigger/run").toString()),
                        Map.of("PATH", path, "JAVA_HOME", System.getProperty("java.home")))
                .awaitExit();

        String output = outcome.successfulOutput();
        JsonNode report = json(output.substring(output.indexOf('{')));
        assertThat(outcome.errors().lines().filter(line -> line.contains("Shipping")))
                .containsExactly("function: Shipping order 1 to Lyon", "function: Shipping order 4 to Graz");
        assertThat(Handler.textsOf(json(report.get("payload").asText())))
                .containsExactly("{\"id\": 3, \"paid\": true}");
    }
}
