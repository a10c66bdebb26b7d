package dev.millrace.acceptance.process;

import static dev.millrace.acceptance.harness.Await.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.TestStream;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.kinesis.model.PutRecordsRequestEntry;
import software.amazon.awssdk.services.kinesis.model.PutRecordsResultEntry;
import software.amazon.awssdk.services.kinesis.model.Record;
import software.amazon.awssdk.services.kinesis.model.Shard;

/**
 * Concurrent writers that remember what was acknowledged. Each has its own partition key, numbers its records, and
 * never sends one twice, so a duplicate or a change of order can only be the server's doing.
 */
final class Writers {
    private static final int COUNT = 8;

    private final List<Writer> writers =
            IntStream.range(0, COUNT).mapToObj(Writer::new).toList();
    private final Map<String, String> acknowledged = new ConcurrentHashMap<>();

    /** Lets every writer have some calls acknowledged, runs the interruption, and waits until each has failed. */
    void writeUntil(TestStream stream, int calls, Runnable interruption) {
        writers.forEach(writer -> writer.calls.set(0));
        List<CompletableFuture<SdkException>> endings = writers.stream()
                .map(writer -> CompletableFuture.supplyAsync(
                        () -> writer.writeUntilFailure(stream), task -> new Thread(task).start()))
                .toList();
        eventually()
                .until(() -> writers.stream().allMatch(writer -> writer.calls.get() >= calls)
                        || endings.stream().anyMatch(CompletableFuture::isDone));
        assertThat(endings).allSatisfy(ending -> assertThat(ending).isNotDone());

        interruption.run();

        assertThat(endings.stream().map(CompletableFuture::join))
                .as("failures of the connection, and no error from the server")
                .hasOnlyElementsOfType(SdkClientException.class);
    }

    int acknowledgedCount() {
        return acknowledged.size();
    }

    /** Records that were sent but never acknowledged may be there or not. */
    void assertNothingLostDuplicatedOrReordered(TestStream stream) {
        Map<String, String> missing = new HashMap<>(acknowledged);
        Map<String, Integer> lastByKey = new HashMap<>();
        for (Shard shard : stream.shards()) {
            BigInteger lastNumber = BigInteger.ZERO;
            for (Record record : stream.readShard(shard.shardId())) {
                String key = record.partitionKey();
                String text = record.data().asUtf8String();
                int serial = Integer.parseInt(text.substring(0, text.indexOf(' ')));
                BigInteger number = new BigInteger(record.sequenceNumber());

                assertThat(text).isEqualTo(payload(serial));
                assertThat(serial).as("the order of %s", key).isGreaterThan(lastByKey.getOrDefault(key, 0));
                assertThat(number).isGreaterThan(lastNumber);

                missing.remove(key + "/" + serial, record.sequenceNumber());
                lastByKey.put(key, serial);
                lastNumber = number;
            }
        }
        assertThat(missing)
                .as("acknowledged records that are gone or renumbered")
                .isEmpty();
    }

    private static String payload(int serial) {
        return (serial + " ").repeat(1 + serial % 200);
    }

    private final class Writer {
        private final String key;
        private final int batchSize;
        private final AtomicInteger calls = new AtomicInteger();
        private int nextSerial = 1;

        Writer(int index) {
            key = "writer-" + index;
            batchSize = index % 2 == 0 ? 1 : 3 * index;
        }

        SdkException writeUntilFailure(TestStream stream) {
            try {
                while (true) {
                    int first = nextSerial;
                    nextSerial += batchSize;
                    List<String> numbers = put(stream, first);
                    for (int index = 0; index < batchSize; index++) {
                        acknowledged.put(key + "/" + (first + index), numbers.get(index));
                    }
                    calls.incrementAndGet();
                }
            } catch (SdkException e) {
                return e;
            }
        }

        private List<String> put(TestStream stream, int first) {
            if (batchSize == 1) {
                return List.of(stream.put(payload(first), request -> request.partitionKey(key))
                        .sequenceNumber());
            }
            List<PutRecordsRequestEntry> entries = IntStream.range(first, first + batchSize)
                    .mapToObj(serial -> TestStream.entry(key, payload(serial).getBytes(UTF_8)))
                    .toList();
            return stream.putAll(entries).records().stream()
                    .map(PutRecordsResultEntry::sequenceNumber)
                    .toList();
        }
    }
}
