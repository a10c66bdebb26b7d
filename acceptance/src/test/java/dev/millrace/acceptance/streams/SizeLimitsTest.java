package dev.millrace.acceptance.streams;

import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static dev.millrace.acceptance.harness.Refusals.assertViolates;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.services.kinesis.model.GetRecordsResponse;
import software.amazon.awssdk.services.kinesis.model.PutRecordsRequestEntry;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;

@Tag("store")
class SizeLimitsTest {
    private static final int MIB = 1 << 20;

    private final TestStream stream = new TestStream(Server.shared().kinesis(), TestStream.newName());

    @ParameterizedTest
    @CsvSource({", 1048576", "2048, 2097152", "10240, 10485760"})
    void aRecordMayFillItsStreamsLimitAndNoMore(Integer maxRecordKib, int limit) {
        stream.create(request -> request.shardCount(1).maxRecordSizeInKiB(maxRecordKib));
        byte[] largest = new byte[limit];
        new Random(limit).nextBytes(largest);

        stream.put("", request -> request.data(SdkBytes.fromByteArray(largest)));

        assertViolates(
                "Value at 'data'",
                "have length less than or equal to " + limit,
                () -> stream.put("x".repeat(limit + 1)));
        assertThat(stream.readAll())
                .singleElement()
                .matches(record -> Arrays.equals(record.data().asByteArray(), largest));
    }

    @Test
    void aBatchHoldsTenMibWithItsKeys() {
        stream.create(request -> request.shardCount(1));

        assertThat(stream.putAll(copies(10, MIB - 1)).records()).hasSize(10);
        assertInvalid(() -> stream.putAll(copies(10, MIB))).isEqualTo("Records size exceeds 10 MB limit");
    }

    @Test
    void aBatchHoldsFromOneToFiveHundredRecords() {
        stream.create(request -> request.shardCount(1));

        assertRefused("ValidationException", () -> stream.putAll(copies(501, 1)))
                .endsWith(
                        "at 'records' failed to satisfy constraint: Member must have length less than or equal to 500");
        assertViolates(
                "Value '[]' at 'records'", "have length greater than or equal to 1", () -> stream.putAll(List.of()));
    }

    @Test
    void aPageHoldsTenThousandRecords() {
        stream.create(request -> request.shardCount(1));
        IntStream.range(0, 21).forEach(batch -> stream.putAll(copies(500, 1)));

        GetRecordsResponse first = stream.page(stream.iterator(ShardIteratorType.TRIM_HORIZON));

        assertThat(first.records().size()).isEqualTo(10_000);
        assertThat(stream.page(first.nextShardIterator()).records().size()).isEqualTo(500);
    }

    @Test
    void aPageHoldsTenMib() {
        stream.create(request -> request.shardCount(1));
        IntStream.range(0, 2).forEach(batch -> stream.putAll(copies(6, MIB - 1)));

        GetRecordsResponse first = stream.page(stream.iterator(ShardIteratorType.TRIM_HORIZON));

        assertThat(first.records().size()).isEqualTo(10);
        assertThat(stream.page(first.nextShardIterator()).records().size()).isEqualTo(2);
    }

    private static List<PutRecordsRequestEntry> copies(int count, int dataBytes) {
        return Collections.nCopies(count, TestStream.entry("k", new byte[dataBytes]));
    }
}
