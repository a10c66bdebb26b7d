package dev.millrace.acceptance.stored;

import static dev.millrace.acceptance.harness.Await.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import dev.millrace.acceptance.harness.Users;
import java.math.BigInteger;
import java.util.Map;
import java.util.stream.Stream;
import software.amazon.awssdk.services.kinesis.KinesisClient;
import software.amazon.awssdk.services.kinesis.model.MetricsName;
import software.amazon.awssdk.services.kinesis.model.PutRecordResponse;
import software.amazon.awssdk.services.kinesis.model.RecordDistributionStrategy;
import software.amazon.awssdk.services.kinesis.model.StreamMode;
import software.amazon.awssdk.services.kinesis.model.StreamStatus;

/** A sample's streams. */
record StreamScenario(Server server) {
    static final String KEY = "alias/orders";

    /** Two shards, of which one is split. It is encrypted half way, so a shard has records of both kinds. */
    TestStream orders() {
        return new TestStream(server.kinesis(), "orders");
    }

    /** On demand, with a record that has no key. */
    TestStream clicks() {
        return new TestStream(server.kinesis(), "clicks");
    }

    /** Its shards are being merged when the server is killed. */
    TestStream merging() {
        return new TestStream(server.kinesis(), "merging");
    }

    void write() {
        KinesisClient kinesis = server.kinesis();
        kinesis.updateAccountSettings(
                request -> request.minimumThroughputBillingCommitment(commitment -> commitment.status("ENABLED")));
        writeOrders(kinesis);

        clicks().create(request -> request.recordDistributionStrategy(RecordDistributionStrategy.AUTO));
        clicks().put("without a key", request -> request.partitionKey(null));

        merging().create(request -> request.shardCount(1)).scaleTo(2);
        awaitActive(merging());
        merging().switchTo(StreamMode.ON_DEMAND);
        awaitActive(merging());
        merging().switchTo(StreamMode.PROVISIONED);
        awaitActive(merging());
        merging().put("before the merge");

        // On Kafka, a deleted log leaves a key behind.
        new TestStream(kinesis, "deleted")
                .create(request -> request.shardCount(1))
                .delete();
    }

    /** The server must take its time over transitions. */
    void leaveUnfinished() {
        putOrder("before the kill", BigInteger.ZERO);
        merging().merge(1, 2);
        assertThat(merging().summary().streamStatus()).isEqualTo(StreamStatus.UPDATING);
    }

    PutRecordResponse putOrder(String text, BigInteger hashKey) {
        return orders().put(text, request -> request.partitionKey("é " + text).explicitHashKey(hashKey.toString()));
    }

    private void writeOrders(KinesisClient kinesis) {
        BigInteger upperHalf = BigInteger.ONE.shiftLeft(127);
        TestStream orders = orders().create(request ->
                request.shardCount(2).maxRecordSizeInKiB(2048).tags(Map.of("team", "shop")));
        putOrder("in the parent", BigInteger.ZERO);
        putOrder("plain", upperHalf);
        orders.split(0, BigInteger.ONE.shiftLeft(126));
        awaitActive(orders);
        awaitActive(orders.encrypt(KEY));
        orders.putAll(Stream.of("encrypted", "in the same chunk")
                .map(text -> TestStream.entry(text, text.getBytes(UTF_8))
                        .copy(entry -> entry.explicitHashKey(upperHalf.toString())))
                .toList());
        putOrder("in the child", BigInteger.ZERO);

        kinesis.increaseStreamRetentionPeriod(
                request -> request.streamName(orders.name()).retentionPeriodHours(48));
        awaitActive(orders);
        kinesis.enableEnhancedMonitoring(
                request -> request.streamName(orders.name()).shardLevelMetrics(MetricsName.INCOMING_BYTES));
        awaitActive(orders);
        String consumer = orders.register("audit");
        kinesis.tagResource(request -> request.resourceARN(consumer).tags(Map.of("team", "audit")));
        share(orders.arn(), "kinesis:GetRecords");
        share(consumer, "kinesis:SubscribeToShard");
    }

    private void share(String resource, String action) {
        server.kinesis()
                .putResourcePolicy(request -> request.resourceARN(resource)
                        .policy(Users.sharing(resource, Users.arn(Users.OTHER_ACCOUNT, "root"), action)));
    }

    static void awaitActive(TestStream stream) {
        eventually().until(() -> stream.summary().streamStatus() == StreamStatus.ACTIVE);
    }
}
