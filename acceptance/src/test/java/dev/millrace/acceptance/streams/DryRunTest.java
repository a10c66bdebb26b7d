package dev.millrace.acceptance.streams;

import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.kinesis.KinesisClient;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;

class DryRunTest {
    private final KinesisClient kinesis = Server.shared().kinesis();
    private final TestStream stream = TestStream.create(kinesis, 1);

    @Test
    void writesPassAndStoreNothing() {
        assertPasses("PutRecord", () -> stream.put("dry", request -> request.dryRun(true)));
        assertPasses(
                "PutRecords",
                () -> kinesis.putRecords(request -> request.streamName(stream.name())
                        .records(TestStream.entry("key", new byte[1]))
                        .dryRun(true)));

        assertThat(stream.readAll()).isEmpty();
    }

    @Test
    void readsPassAndReturnNothing() {
        String iterator = stream.iterator(ShardIteratorType.LATEST);

        assertPasses(
                "GetShardIterator", () -> stream.iterator(ShardIteratorType.LATEST, request -> request.dryRun(true)));
        assertPasses(
                "GetRecords",
                () -> kinesis.getRecords(
                        request -> request.shardIterator(iterator).dryRun(true)));
    }

    @Test
    void inputAndExistenceAreStillChecked() {
        assertRefused("ValidationException", () -> stream.put("x".repeat(2 << 20), request -> request.dryRun(true)));
        assertRefused(
                "ResourceNotFoundException",
                () -> stream.put("", request -> request.streamName("absent").dryRun(true)));
        assertRefused(
                "ResourceNotFoundException",
                () -> stream.iterator(
                        ShardIteratorType.LATEST,
                        request -> request.shardId(TestStream.shardId(1)).dryRun(true)));
        assertInvalid(() ->
                kinesis.getRecords(request -> request.shardIterator("garbled").dryRun(true)));
    }

    @Test
    void falseMeansARealCall() {
        stream.put("wet", request -> request.dryRun(false));

        assertThat(stream.readTexts()).containsExactly("wet");
    }

    private static void assertPasses(String operation, ThrowingCallable call) {
        assertRefused("DryRunOperationException", call)
                .isEqualTo("DryRunOperation validation succeeded while calling " + operation
                        + " operation.: Request would have succeeded, but DryRun flag is set.");
    }
}
