package dev.millrace.acceptance.firehose;

import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static dev.millrace.acceptance.harness.Refusals.assertViolates;
import static dev.millrace.acceptance.harness.TestFirehose.processor;
import static dev.millrace.acceptance.harness.TestFirehose.processors;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestFirehose;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.services.firehose.model.PutRecordBatchResponse;
import software.amazon.awssdk.services.firehose.model.PutRecordBatchResponseEntry;
import software.amazon.awssdk.services.firehose.model.PutRecordResponse;
import software.amazon.awssdk.services.firehose.model.ServiceUnavailableException;

@Tag("store")
class DirectPutTest {
    private final Lakehouse house = Lakehouse.Kind.LOCAL_BUCKETS.get();

    @Test
    void eachRecordGetsAnIdOfItsOwnAndArrivesWithNothingBetween() {
        try (TestFirehose hose = TestFirehose.toS3(house, "")) {
            PutRecordResponse single = hose.client()
                    .putRecord(request -> request.deliveryStreamName(hose.name())
                            .record(record -> record.data(SdkBytes.fromUtf8String("a"))));
            PutRecordBatchResponse batch = hose.tryPut(List.of("b".getBytes(UTF_8), new byte[0], "c".getBytes(UTF_8)));

            assertThat(batch.requestResponses())
                    .map(PutRecordBatchResponseEntry::recordId)
                    .hasSize(3)
                    .doesNotHaveDuplicates()
                    .doesNotContain(single.recordId());
            assertThat(List.of(single.encrypted(), batch.encrypted())).containsOnly(false);
            assertThat(hose.flush().bodies("data")).containsExactly("abc");
        }
    }

    @Test
    void theSizeLimitsAreExact() {
        try (TestFirehose hose = TestFirehose.toS3(house, "")) {
            List<byte[]> fourMebibytes = new ArrayList<>(Collections.nCopies(4, new byte[1_024_000]));
            fourMebibytes.add(new byte[(4 << 20) - 4 * 1_024_000]);

            hose.putBytes(fourMebibytes).putBytes(Collections.nCopies(500, new byte[1]));
            fourMebibytes.add(new byte[1]);

            assertInvalid(() -> hose.tryPut(fourMebibytes)).isEqualTo("Records size exceeds 4 MB limit");
            assertViolates(
                    "Value at 'records.2.member.data'",
                    "have length less than or equal to 1024000",
                    () -> hose.tryPut(List.of(new byte[1], new byte[1_024_001])));
            assertViolates(
                    "Value at 'records'",
                    "have length less than or equal to 500",
                    () -> hose.tryPut(Collections.nCopies(501, new byte[1])));
            assertViolates(
                    "Value at 'records'", "have length greater than or equal to 1", () -> hose.tryPut(List.of()));
            assertThat(String.join("", hose.flush().bodies("data"))).hasSize((4 << 20) + 500);
        }
    }

    @Test
    void overItsRateOnlyTheEntriesThatDoNotFitFail() {
        Server server = Server.frozen();
        try (TestFirehose hose = TestFirehose.toS3(Lakehouse.local(server), "")) {
            List<byte[]> records = Collections.nCopies(4, new byte[1_000_000]);
            hose.putBytes(records);

            PutRecordBatchResponse second = hose.tryPut(records);

            assertThat(second.failedPutCount()).isEqualTo(3);
            assertThat(second.requestResponses())
                    .map(PutRecordBatchResponseEntry::errorCode)
                    .containsExactly(
                            null,
                            "ServiceUnavailableException",
                            "ServiceUnavailableException",
                            "ServiceUnavailableException");
            assertThatThrownBy(() -> hose.client()
                            .putRecord(request -> request.deliveryStreamName(hose.name())
                                    .record(record -> record.data(SdkBytes.fromByteArray(records.get(0))))))
                    .isInstanceOf(ServiceUnavailableException.class)
                    .hasMessageStartingWith("Slow down.");
            server.advanceClock(Duration.ofSeconds(1));
            assertThat(String.join("", hose.putBytes(records).flush().bodies("data")))
                    .hasSize(9_000_000);
        }
    }

    @Test
    void faultsAreInjectedIntoEntriesOfThisServiceAlone() {
        try (TestFirehose hose = TestFirehose.toS3(house, "")) {
            house.server()
                    .raw()
                    .post("/_millrace/faults", hose.settings("""
                    rules: [{stream: '~', effect: 'fail'},
                            {service: 'firehose', stream: '~', effect: 'throttle', perEntry: true, count: 1},
                            {service: 'firehose', stream: '~', effect: 'loseReply', perEntry: true, count: 1}]""").toString())
                    .success();

            PutRecordBatchResponse reply = hose.tryPut(
                    Stream.of("a", "b", "c").map(text -> text.getBytes(UTF_8)).toList());
            house.server().raw().post("/_millrace/faults", "{\"rules\": []}").success();

            assertThat(reply.requestResponses())
                    .map(PutRecordBatchResponseEntry::errorCode)
                    .containsExactly("ServiceUnavailableException", "InternalFailure", null);
            assertThat(hose.flush().bodies("data")).containsExactly("bc");
        }
    }

    @Test
    void underTheStrictSettingAStreamThatDecompressesTakesNoPuts(@TempDir Path data) {
        try (Server server = Launch.on(data).with("--strict-log-sources").start()) {
            TestFirehose hose = TestFirehose.toS3(Lakehouse.local(server), processors(processor("Decompression")));

            assertRefused("InvalidSourceException", () -> hose.put("x"))
                    .endsWith("not originating from allowed source types.");
        }
    }
}
