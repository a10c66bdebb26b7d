package dev.millrace.acceptance.controls;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.harness.Refusals.assertOverLimit;
import static dev.millrace.acceptance.harness.Refusals.assertThrottled;
import static dev.millrace.acceptance.harness.TestStream.entries;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.acceptance.harness.RawClient;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.services.kinesis.model.KinesisException;
import software.amazon.awssdk.services.kinesis.model.PutRecordResponse;
import software.amazon.awssdk.services.kinesis.model.PutRecordsResponse;

class FaultsTest {
    private final Server server = Server.shared();
    private final TestStream stream = TestStream.create(server.kinesisWithoutRetries(), 1);

    @AfterEach
    void endFaults() {
        inject(0, "");
    }

    @Test
    void aRuleHitsOnlyItsOperationOnItsStream() {
        TestStream other = TestStream.create(stream.kinesis(), 1);
        inject(0, "{'operation': 'GetRecords', 'stream': '" + stream.name() + "', 'effect': 'throttle'}");

        stream.put("written");
        other.put("read");

        assertThrottled(stream::readAll);
        assertThat(other.readTexts()).containsExactly("read");
        assertThat(hits()).isOne();
    }

    @Test
    void theControlPlaneIsThrottledWithItsOwnError() {
        inject(0, "{'effect': 'throttle'}");

        assertOverLimit(stream::summary).isEqualTo("Rate exceeded for stream %s.", stream.inAccount());
    }

    @Test
    void aFailedCallStoresNothingAndARuleIsSpentAfterItsCount() {
        inject(0, "{'effect': 'fail', 'count': 1}");

        assertThatThrownBy(() -> stream.put("failed"))
                .isInstanceOfSatisfying(
                        KinesisException.class,
                        error -> assertThat(error.statusCode()).isEqualTo(500));
        stream.put("stored");

        assertThat(stream.readTexts()).containsExactly("stored");
    }

    @ParameterizedTest
    @CsvSource({
        "throttle, ProvisionedThroughputExceededException, false",
        "fail, InternalFailure, false",
        "loseReply, InternalFailure, true"
    })
    void aShareOfEntriesFailsInsideASuccess(String effect, String code, boolean stored) {
        inject(1, "{'effect': '" + effect + "', 'perEntry': true, 'share': 0.2}");

        PutRecordsResponse reply = stream.putAll(entries(500, 1));

        assertThat(reply.failedRecordCount()).isBetween(70, 130).isEqualTo(hits());
        assertThat(reply.records())
                .filteredOn(entry -> entry.sequenceNumber() == null)
                .hasSize(hits())
                .allMatch(entry -> code.equals(entry.errorCode()) && entry.shardId() == null);
        assertThat(stream.readAll()).hasSize(stored ? 500 : 500 - hits());
    }

    @Test
    void aSeedDecidesWhichEntriesFail() {
        assertThat(errorsUnderSeed(7)).isEqualTo(errorsUnderSeed(7)).isNotEqualTo(errorsUnderSeed(8));
    }

    @Test
    void aLostReplyMakesAStockClientWriteTwiceOverEitherHttpVersion() {
        String rule = "{'operation': 'PutRecord', 'effect': 'loseReply', 'count': 1}";

        inject(0, rule);
        stream.via(server.kinesis()).put("one");
        inject(0, rule);
        server.asyncKinesis(builder -> {})
                .putRecord(request ->
                        request.streamName(stream.name()).partitionKey("key").data(SdkBytes.fromUtf8String("two")))
                .join();

        assertThat(stream.readTexts()).containsExactly("one", "one", "two", "two");
    }

    @Test
    void aDelayedCallIsOvertakenAndThenCarriedOut() {
        inject(0, "{'operation': 'PutRecord', 'effect': 'delay', 'delayMillis': 3000, 'count': 1}");
        // The common pool may have one thread, which the JDK's HTTP client needs too.
        CompletableFuture<PutRecordResponse> delayed =
                CompletableFuture.supplyAsync(() -> stream.put("delayed"), task -> new Thread(task).start());
        eventually().until(() -> hits() == 1);

        stream.put("prompt");
        delayed.join();

        assertThat(stream.readTexts()).containsExactly("prompt", "delayed");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            {'effect': 'explode'}                                        | explode
            {'effect': 'fail', 'operation': 'PutRecrod'}                 | PutRecrod
            {'effect': 'fail', 'share': 20}                              | share
            {'effect': 'fail', 'streams': 'a'}                           | streams
            {'effect': 'delay'}                                          | delayMillis
            {'effect': 'fail', 'operation': 'PutRecord', 'perEntry': true} | only PutRecords
            """)
    void aFaultyRuleIsRefusedWithItsFault(String rule, String named) {
        RawClient.Reply reply = post(0, rule);

        assertThat(reply.status()).isEqualTo(400);
        assertThat(reply.document().get("message").asText()).contains(named);
    }

    private List<Boolean> errorsUnderSeed(long seed) {
        inject(seed, "{'effect': 'fail', 'perEntry': true, 'share': 0.5}");
        return stream.putAll(entries(100, 1)).records().stream()
                .map(entry -> entry.errorCode() != null)
                .toList();
    }

    private void inject(long seed, String rule) {
        post(seed, rule).success();
    }

    private RawClient.Reply post(long seed, String rule) {
        return server.raw()
                .post(
                        "/_millrace/faults",
                        "{'seed': %d, 'rules': [%s]}".formatted(seed, rule).replace('\'', '"'));
    }

    private int hits() {
        return server.raw()
                .get("/_millrace/faults")
                .success()
                .get("hits")
                .get(0)
                .asInt();
    }
}
