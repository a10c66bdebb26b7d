package dev.millrace.acceptance.triggers;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.triggers.TestTrigger.reportingToBucket;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.acceptance.harness.Metrics;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each record that a trigger reads is counted as delivered, failed, dropped or expired. */
class AccountingTest {
    private final Server server = Server.frozen();
    private final TestStream stream = TestStream.create(server.kinesis(), 1);
    private final Handler handler = Handler.choking();

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void whatIsGivenUpCountsAsFailedIfItIsReportedAndElseAsExpired(boolean reports) {
        Stream.of("a", "poison", "b").forEach(stream::put);
        stream.put("filtered", request -> request.partitionKey("other"));

        try (TestTrigger trigger = create(
                "BisectBatchOnFunctionError: true, MaximumRetryAttempts: 0, FilterCriteria: {Filters: [{Pattern: '{\"partitionKey\": [\"key\"]}'}]}"
                        + (reports ? ", " + reportingToBucket() : ""))) {
            assertThat(trigger.flush()).isEmpty();

            assertThat(counts(trigger)).containsExactly(4, 2, reports ? 1 : 0, 1, reports ? 0 : 1);
        }
    }

    @Test
    void aStreamsDeletionOffersTheFunctionWhatWaitsAndCountsWhatItRefuses() {
        try (TestTrigger trigger = create("MaximumBatchingWindowInSeconds: 300, BatchSize: 2")) {
            Stream.of("a", "b", "poison").forEach(stream::put);

            server.kinesis().deleteStream(request -> request.streamName(stream.name()));

            eventually().untilAsserted(() -> assertThatThrownBy(stream::summary).hasMessageContaining("not found"));
            assertThat(handler.batches()).startsWith("a b", "poison");
            assertThat(counts(trigger)).containsExactly(3, 2, 0, 0, 1);
            assertThat(server.log()).containsPattern("ERROR.*" + trigger.id() + " expiredRecords=1 ");
        }
    }

    @Test
    void aFlushIsNotCompleteWhileADisabledTriggerHasRecordsWaiting() {
        try (TestTrigger trigger = create("Enabled: false")) {
            assertThat(trigger.flush()).isEmpty();
            stream.put("a");

            assertThat(trigger.flush()).isEqualTo("The trigger is Disabled");
        }
    }

    private TestTrigger create(String members) {
        return TestTrigger.create(server, stream.arn(), handler, members).settle();
    }

    private List<Integer> counts(TestTrigger trigger) {
        Metrics metrics = Metrics.of(server).with("name", trigger.id());
        return Stream.of("read", "delivered", "failed", "dropped", "expired")
                .map(what -> metrics.all("delivery_" + what + "_records_total").stream()
                        .mapToInt(Double::intValue)
                        .sum())
                .toList();
    }
}
