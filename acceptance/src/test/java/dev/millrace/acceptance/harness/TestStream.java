package dev.millrace.acceptance.harness;

import static dev.millrace.acceptance.harness.Await.eventually;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.services.kinesis.KinesisClient;
import software.amazon.awssdk.services.kinesis.model.CreateStreamRequest;
import software.amazon.awssdk.services.kinesis.model.GetRecordsResponse;
import software.amazon.awssdk.services.kinesis.model.GetShardIteratorRequest;
import software.amazon.awssdk.services.kinesis.model.ListShardsRequest;
import software.amazon.awssdk.services.kinesis.model.ListShardsResponse;
import software.amazon.awssdk.services.kinesis.model.PutRecordRequest;
import software.amazon.awssdk.services.kinesis.model.PutRecordResponse;
import software.amazon.awssdk.services.kinesis.model.PutRecordsRequestEntry;
import software.amazon.awssdk.services.kinesis.model.PutRecordsResponse;
import software.amazon.awssdk.services.kinesis.model.Record;
import software.amazon.awssdk.services.kinesis.model.ScalingType;
import software.amazon.awssdk.services.kinesis.model.Shard;
import software.amazon.awssdk.services.kinesis.model.ShardFilterType;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;
import software.amazon.awssdk.services.kinesis.model.StreamDescriptionSummary;
import software.amazon.awssdk.services.kinesis.model.StreamMode;
import software.amazon.awssdk.services.kinesis.model.StreamStatus;
import software.amazon.awssdk.services.kinesis.model.UpdateShardCountResponse;

/** A stream as one client sees it, with short ways to write and read. */
public record TestStream(KinesisClient kinesis, String name) {
    public static String newName() {
        return "stream-" + UUID.randomUUID();
    }

    public static TestStream create(KinesisClient kinesis, int shards) {
        return new TestStream(kinesis, newName()).create(request -> request.shardCount(shards));
    }

    public static TestStream createOnDemand(KinesisClient kinesis) {
        return new TestStream(kinesis, newName()).create(request -> {});
    }

    public static String shardId(int index) {
        return "shardId-%012d".formatted(index);
    }

    public static PutRecordsRequestEntry entry(String key, byte[] data) {
        return PutRecordsRequestEntry.builder()
                .partitionKey(key)
                .data(SdkBytes.fromByteArrayUnsafe(data))
                .build();
    }

    /** Entries of the same size, whose keys have one character. */
    public static List<PutRecordsRequestEntry> entries(int count, int bytesWithKey) {
        return Collections.nCopies(count, entry("k", new byte[bytesWithKey - 1]));
    }

    public static List<String> texts(List<Record> records) {
        return records.stream().map(record -> record.data().asUtf8String()).toList();
    }

    public TestStream create(Consumer<CreateStreamRequest.Builder> settings) {
        kinesis.createStream(request -> settings.accept(request.streamName(name)));
        eventually().until(() -> summary().streamStatus() == StreamStatus.ACTIVE);
        return this;
    }

    public void delete() {
        kinesis.deleteStream(request -> request.streamName(name));
        kinesis.waiter().waitUntilStreamNotExists(request -> request.streamName(name));
    }

    /** The same stream through another client, such as that of a restarted server. */
    public TestStream via(KinesisClient other) {
        return new TestStream(other, name);
    }

    public String arn() {
        return summary().streamARN();
    }

    /** The stream as AWS's messages name it. */
    public String inAccount() {
        return name + " under account " + Server.ACCOUNT;
    }

    public StreamDescriptionSummary summary() {
        return kinesis.describeStreamSummary(request -> request.streamName(name))
                .streamDescriptionSummary();
    }

    public List<Shard> shards() {
        ListShardsResponse page = kinesis.listShards(request -> request.streamName(name));
        List<Shard> shards = new ArrayList<>(page.shards());
        while (page.nextToken() != null) {
            page = kinesis.listShards(
                    ListShardsRequest.builder().nextToken(page.nextToken()).build());
            shards.addAll(page.shards());
        }
        return shards;
    }

    public List<Shard> openShards() {
        return kinesis.listShards(request ->
                        request.streamName(name).shardFilter(filter -> filter.type(ShardFilterType.AT_LATEST)))
                .shards();
    }

    public void split(int shard, BigInteger key) {
        kinesis.splitShard(
                request -> request.streamName(name).shardToSplit(shardId(shard)).newStartingHashKey(key.toString()));
    }

    public void merge(int shard, int adjacent) {
        kinesis.mergeShards(request ->
                request.streamName(name).shardToMerge(shardId(shard)).adjacentShardToMerge(shardId(adjacent)));
    }

    public UpdateShardCountResponse scaleTo(int shards) {
        return kinesis.updateShardCount(
                request -> request.streamName(name).targetShardCount(shards).scalingType(ScalingType.UNIFORM_SCALING));
    }

    /** Reshards an on-demand stream, as far as its recent traffic allows. */
    public void warmTo(int shards) {
        kinesis.updateAccountSettings(
                request -> request.minimumThroughputBillingCommitment(commitment -> commitment.status("ENABLED")));
        kinesis.updateStreamWarmThroughput(request -> request.streamName(name).warmThroughputMiBps(shards));
    }

    public void switchTo(StreamMode mode) {
        kinesis.updateStreamMode(
                request -> request.streamARN(arn()).streamModeDetails(details -> details.streamMode(mode)));
    }

    public TestStream encrypt(String key) {
        kinesis.startStreamEncryption(
                request -> request.streamName(name).encryptionType("KMS").keyId(key));
        return this;
    }

    public void stopEncrypting(String key) {
        kinesis.stopStreamEncryption(
                request -> request.streamName(name).encryptionType("KMS").keyId(key));
    }

    /** Registers a consumer, and returns its ARN. */
    public String register(String consumer) {
        return kinesis.registerStreamConsumer(
                        request -> request.streamARN(arn()).consumerName(consumer))
                .consumer()
                .consumerARN();
    }

    public PutRecordResponse put(String text) {
        return put(text, request -> {});
    }

    public PutRecordResponse put(String text, Consumer<PutRecordRequest.Builder> changes) {
        return kinesis.putRecord(request ->
                changes.accept(request.streamName(name).partitionKey("key").data(SdkBytes.fromUtf8String(text))));
    }

    public PutRecordsResponse putAll(List<PutRecordsRequestEntry> entries) {
        return kinesis.putRecords(request -> request.streamName(name).records(entries));
    }

    /** Unless changed, the iterator is of the first shard. */
    public String iterator(ShardIteratorType type, Consumer<GetShardIteratorRequest.Builder> changes) {
        return kinesis.getShardIterator(request -> changes.accept(
                        request.streamName(name).shardId(shardId(0)).shardIteratorType(type)))
                .shardIterator();
    }

    public String iterator(ShardIteratorType type) {
        return iterator(type, request -> {});
    }

    public GetRecordsResponse page(String iterator) {
        return kinesis.getRecords(request -> request.shardIterator(iterator));
    }

    /** Reads up to the tip, or to the end of a closed shard. */
    public List<Record> readFrom(String iterator) {
        GetRecordsResponse page = page(iterator);
        List<Record> records = new ArrayList<>(page.records());
        while (page.millisBehindLatest() > 0 && page.nextShardIterator() != null) {
            page = page(page.nextShardIterator());
            records.addAll(page.records());
        }
        return records;
    }

    public List<Record> readShard(String shardId) {
        return readFrom(iterator(ShardIteratorType.TRIM_HORIZON, request -> request.shardId(shardId)));
    }

    /** Reads one shard after another. */
    public List<Record> readAll() {
        return shards().stream()
                .flatMap(shard -> readShard(shard.shardId()).stream())
                .toList();
    }

    public List<String> readTexts() {
        return texts(readAll());
    }
}
