package dev.millrace.acceptance.capacity;

import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static dev.millrace.acceptance.harness.Refusals.assertThrottled;
import static dev.millrace.acceptance.harness.Refusals.assertViolates;
import static dev.millrace.acceptance.harness.TestStream.entries;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.kinesis.KinesisClient;
import software.amazon.awssdk.services.kinesis.model.PutRecordsResponse;
import software.amazon.awssdk.services.kinesis.model.PutRecordsResultEntry;
import software.amazon.awssdk.services.kinesis.model.Record;
import software.amazon.awssdk.services.kinesis.model.RecordDistributionStrategy;
import software.amazon.awssdk.services.kinesis.model.StreamMode;

class AutoDistributionTest {
    private final KinesisClient kinesis = Server.frozen().kinesisInNewRegion();
    private final TestStream stream = new TestStream(kinesis, TestStream.newName())
            .create(request -> request.recordDistributionStrategy(RecordDistributionStrategy.AUTO));

    @Test
    void aKeyIsOptionalAndComesBackOnlyIfItWasSent() {
        stream.put("without", request -> request.partitionKey(null));
        stream.put("with");

        assertThat(stream.readAll()).map(Record::partitionKey).containsExactly(null, "key");
        assertThat(stream.summary().recordDistributionStrategy()).isEqualTo(RecordDistributionStrategy.AUTO);
    }

    @Test
    void oneKeyFillsEveryShardBeforeAnythingIsThrottled() {
        for (int call = 0; call < 8; call++) {
            assertThat(stream.putAll(entries(500, 1)).failedRecordCount()).isZero();
        }

        assertThrottled(() -> stream.put(""));
        assertThat(stream.shards())
                .allSatisfy(
                        shard -> assertThat(stream.readShard(shard.shardId())).hasSize(1000));
    }

    @Test
    void aFullShardIsPassedOver() {
        String full = stream.putAll(entries(1, 1 << 20)).records().get(0).shardId();

        PutRecordsResponse reply = stream.putAll(entries(30, 10));

        assertThat(reply.failedRecordCount()).isZero();
        assertThat(reply.records().stream().map(PutRecordsResultEntry::shardId).distinct())
                .hasSize(3)
                .doesNotContain(full);
    }

    @Test
    void aChangeOfStrategyIsImmediate() {
        setStrategy(stream, RecordDistributionStrategy.USER_PARTITION_KEY);

        assertThat(stream.put("one").shardId()).isEqualTo(stream.put("two").shardId());
        assertViolates(
                "Value null at 'partitionKey'",
                "not be null",
                () -> stream.put("", request -> request.partitionKey(null)));

        setStrategy(stream, RecordDistributionStrategy.AUTO);

        assertThat(stream.put("three").shardId())
                .isNotEqualTo(stream.put("four").shardId());
    }

    @Test
    void orderCannotBeAskedFor() {
        String first = stream.put("first").sequenceNumber();

        assertInvalid(() -> stream.put("second", request -> request.sequenceNumberForOrdering(first)))
                .contains("AUTO");
    }

    @Test
    void itGoesWithOnDemandOnly() {
        TestStream provisioned = TestStream.create(kinesis, 1);

        assertInvalid(() -> setStrategy(provisioned, RecordDistributionStrategy.AUTO))
                .contains("On-Demand");
        assertInvalid(() -> stream.switchTo(StreamMode.PROVISIONED)).contains("AUTO");
        assertThat(provisioned.summary().recordDistributionStrategy()).isNull();
    }

    private void setStrategy(TestStream target, RecordDistributionStrategy strategy) {
        kinesis.updateStreamRecordDistributionStrategy(
                request -> request.streamARN(target.arn()).recordDistributionStrategy(strategy));
    }
}
