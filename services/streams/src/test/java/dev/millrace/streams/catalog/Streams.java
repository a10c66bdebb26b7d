package dev.millrace.streams.catalog;

import dev.millrace.base.Scope;
import dev.millrace.store.LogId;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.sharding.ShardMap;
import java.util.List;
import software.amazon.awssdk.services.kinesis.model.RecordDistributionStrategy;
import software.amazon.awssdk.services.kinesis.model.StreamMode;
import software.amazon.awssdk.services.kinesis.model.StreamStatus;

/** Descriptions for tests. */
final class Streams {
    static final StreamArn ORDERS = new StreamArn(new Scope("111111111111", "eu-west-1"), "orders");

    private Streams() {}

    static DataStream creating(StreamArn arn, ShardMap shards) {
        return new DataStream(
                arn,
                LogId.random(),
                1000,
                new Transition(StreamStatus.CREATING, 0, null),
                new StreamSettings(
                        StreamMode.PROVISIONED,
                        Retention.DEFAULT,
                        1024,
                        RecordDistributionStrategy.USER_PARTITION_KEY,
                        0,
                        List.of(),
                        null),
                shards,
                Consumers.NONE,
                History.NONE);
    }
}
