package dev.millrace.acceptance.stored;

import static dev.millrace.acceptance.harness.Json.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.Cli;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Server;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Starts today's server on each release's sample. It records the APIs' answers while the deliveries are still blocked, and then
 * lets the deliveries finish. The tests of a class share that server, so each test uses its own resources.
 */
@Tag("store")
@ParameterizedClass(name = "written by {0}")
@MethodSource("samples")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
abstract class SampleSuite {
    @Parameter
    Sample sample;

    SampleStubs stubs;
    Server server;
    StreamScenario streams;
    DeliveryScenario deliveries;
    JsonNode answers;

    static List<Sample> samples() throws IOException {
        return Sample.all(Launch.ON_KAFKA);
    }

    @BeforeParameterizedClassInvocation
    void open(Sample opened) throws IOException {
        if (opened.onKafka()) {
            SourceTopic.create("done\n", "new\n");
        }
        stubs = new SampleStubs("the reader");
        server = opened.launchOn(opened.restore())
                .withClockFrozenAt(Sample.TIME.toEpochMilli())
                .with("--config", stubs.configuration(opened.onKafka()))
                .start();
        streams = new StreamScenario(server);
        deliveries = new DeliveryScenario(server);
        // Lets each delivery fail once, so that no attempt's files come and go during the snapshot.
        server.advanceClock(Duration.ZERO);
        answers = ApiSnapshot.of(server);

        stubs.recover();
        deliveries.removeObstacles();
        // An attempt that began before may still fail.
        deliveries.flush();
        flush();
    }

    @AfterParameterizedClassInvocation
    void close() {
        if (server != null) {
            server.close();
        }
    }

    @Test
    @Order(Integer.MAX_VALUE)
    @DisabledIfSystemProperty(named = "store", matches = "kafka", disabledReason = "Only the embedded store is checked")
    void checkFindsNoDamageBeforeOrAfterAllThis() throws IOException {
        server.stop();

        assertThat(List.of(sample.copyData(), server.data())).allSatisfy(data -> {
            JsonNode report = json(Cli.offline("check", data, "--json").successfulOutput());
            assertThat(report.get("damage")).isEmpty();
            assertThat(report.get("records").asInt()).isPositive();
        });
    }

    void flush() {
        String withoutBroker = deliveries.hose("topic").arn();
        assertThat(deliveries.flush()).allMatch(left -> !sample.onKafka() && left.startsWith(withoutBroker));
    }
}
