package dev.millrace.acceptance.kcl;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Program;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
@Tag("embedded")
class ExampleTest {
    @Test
    void eachPaymentIsBookedOnceDespiteDuplicatesAndFailures() {
        Program.Outcome outcome = new Program(
                        List.of(Libraries.EXAMPLE.resolve("run").toString()),
                        Map.of("JAVA_HOME", System.getProperty("java.home")))
                .awaitExit();

        assertThat(outcome.successfulOutput())
                .contains("Sent 1101 records", "Retrying payment")
                .contains("Booked 1000 payments: {ada=25000, brian=25000, grace=25000, ken=25000}")
                .contains("Rejected: [not a payment]");
        assertThat(outcome.errors()).doesNotContain("ERROR");
    }
}
