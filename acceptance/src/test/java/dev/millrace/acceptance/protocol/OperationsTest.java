package dev.millrace.acceptance.protocol;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.harness.TestStream.shardId;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Encoding;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.SdkOperations;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.Subscriber;
import dev.millrace.acceptance.harness.TestStream;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.awscore.client.builder.AwsClientBuilder;
import software.amazon.awssdk.core.interceptor.Context;
import software.amazon.awssdk.core.interceptor.ExecutionAttributes;
import software.amazon.awssdk.core.interceptor.ExecutionInterceptor;
import software.amazon.awssdk.core.interceptor.SdkExecutionAttribute;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.kinesis.KinesisAsyncClient;
import software.amazon.awssdk.services.kinesis.KinesisClient;
import software.amazon.awssdk.services.kinesis.model.ChannelStatus;
import software.amazon.awssdk.services.kinesis.model.MetricsName;
import software.amazon.awssdk.services.kinesis.model.RecordDistributionStrategy;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;
import software.amazon.awssdk.services.kinesis.model.StreamMode;

/** Holds the compatibility page against every operation that the newest SDK has. */
class OperationsTest {
    private static final List<String> OPERATIONS = SdkOperations.namesOf(KinesisAsyncClient.class);

    private final Server server = Server.shared();
    private final Region region = Region.of("test-" + UUID.randomUUID());
    private final Set<String> succeeded = ConcurrentHashMap.newKeySet();
    private final KinesisClient kinesis = server.kinesis(this::noteSuccesses);

    @Test
    void eachThatThePageDoesNotCallRefusedSucceeds() throws IOException {
        TestStream stream = TestStream.create(kinesis, 1);

        writeAndRead(stream);
        subscribe(stream);
        configure(stream);
        label(stream);
        reshard(stream);
        deliver(stream);
        describe(stream);
        stream.delete();

        assertThat(succeeded).containsExactlyInAnyOrderElementsOf(onThePage(false));
    }

    @Test
    void eachOfTheOthersIsRefusedByName() throws IOException {
        assertThat(onThePage(true))
                .isNotEmpty()
                .allSatisfy(operation -> server.raw()
                        .call(operation, Encoding.JSON, Map.of())
                        .assertError(400, "UnsupportedOperationException")
                        .contains(operation));
    }

    private static void writeAndRead(TestStream stream) {
        stream.put("one");
        stream.putAll(TestStream.entries(1, 10));
        stream.readAll();
    }

    private void subscribe(TestStream stream) {
        String consumer = stream.register("app");
        kinesis.describeStreamConsumer(request -> request.consumerARN(consumer));
        kinesis.listStreamConsumers(request -> request.streamARN(stream.arn()));
        new Subscriber(
                        server.asyncKinesis(this::noteSuccesses),
                        consumer,
                        shardId(0),
                        Subscriber.at(ShardIteratorType.TRIM_HORIZON))
                .close();
        kinesis.deregisterStreamConsumer(request -> request.consumerARN(consumer));
    }

    private void configure(TestStream stream) {
        String arn = stream.arn();
        kinesis.increaseStreamRetentionPeriod(request -> request.streamARN(arn).retentionPeriodHours(48));
        kinesis.decreaseStreamRetentionPeriod(request -> request.streamARN(arn).retentionPeriodHours(24));
        kinesis.updateMaxRecordSize(request -> request.streamARN(arn).maxRecordSizeInKiB(2048));
        kinesis.enableEnhancedMonitoring(request -> request.streamARN(arn).shardLevelMetrics(MetricsName.ALL));
        kinesis.disableEnhancedMonitoring(request -> request.streamARN(arn).shardLevelMetrics(MetricsName.ALL));
        stream.encrypt("alias/aws/kinesis").stopEncrypting("alias/aws/kinesis");
    }

    private void label(TestStream stream) {
        String arn = stream.arn();
        kinesis.addTagsToStream(request -> request.streamARN(arn).tags(Map.of("a", "1")));
        kinesis.tagResource(request -> request.resourceARN(arn).tags(Map.of("b", "2")));
        kinesis.listTagsForStream(request -> request.streamARN(arn));
        kinesis.listTagsForResource(request -> request.resourceARN(arn));
        kinesis.removeTagsFromStream(request -> request.streamARN(arn).tagKeys("a"));
        kinesis.untagResource(request -> request.resourceARN(arn).tagKeys("b"));
        kinesis.putResourcePolicy(request -> request.resourceARN(arn).policy("""
                {"Version": "2012-10-17", "Statement": [
                  {"Effect": "Allow", "Principal": {"AWS": "111111111111"}, "Action": "kinesis:GetRecords", "Resource": "%s"}]}
                """.formatted(arn)));
        kinesis.getResourcePolicy(request -> request.resourceARN(arn));
        kinesis.deleteResourcePolicy(request -> request.resourceARN(arn));
    }

    private void reshard(TestStream stream) {
        stream.split(0, BigInteger.TEN);
        stream.merge(1, 2);
        stream.scaleTo(2);
        stream.switchTo(StreamMode.ON_DEMAND);
        stream.warmTo(4);
        kinesis.updateStreamRecordDistributionStrategy(
                request -> request.streamARN(stream.arn()).recordDistributionStrategy(RecordDistributionStrategy.AUTO));
    }

    private void deliver(TestStream stream) {
        String channel = kinesis.createChannel(ChannelRequest.toObjects(stream).build())
                .channelDescription()
                .channelARN();
        eventually()
                .until(() -> kinesis.describeChannel(request -> request.channelARN(channel))
                                .channelDescription()
                                .channelStatus()
                        == ChannelStatus.ACTIVE);
        kinesis.updateChannel(request ->
                request.channelARN(channel).s3DestinationConfiguration(to -> to.dataFreshnessInSeconds(600)));
        kinesis.deleteChannel(request -> request.channelARN(channel));
        eventually()
                .until(() ->
                        kinesis.listChannels(request -> {}).channelSummaries().isEmpty());
    }

    private void describe(TestStream stream) {
        kinesis.describeStream(request -> request.streamName(stream.name()));
        kinesis.listStreams();
        kinesis.describeLimits();
        kinesis.describeAccountSettings(request -> {});
    }

    private void noteSuccesses(AwsClientBuilder<?, ?> builder) {
        builder.region(region);
        builder.overrideConfiguration(settings -> settings.addExecutionInterceptor(new ExecutionInterceptor() {
            @Override
            public void afterTransmission(Context.AfterTransmission call, ExecutionAttributes attributes) {
                if (call.httpResponse().isSuccessful()) {
                    succeeded.add(attributes.getAttribute(SdkExecutionAttribute.OPERATION_NAME));
                }
            }
        }));
    }

    /** Fails if the page lacks a row for any operation. */
    private static List<String> onThePage(boolean refused) throws IOException {
        List<String> rows = Files.readAllLines(Repository.ROOT.resolve("docs/compatibility.md"));
        return OPERATIONS.stream()
                .filter(operation -> refused
                        == rows.stream()
                                .filter(line -> line.matches("\\|[^|]*\\b" + operation + "\\b.*"))
                                .findFirst()
                                .orElseThrow(() -> new AssertionError("The page lacks " + operation))
                                .contains("| Refused"))
                .toList();
    }
}
