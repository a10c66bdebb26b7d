package dev.millrace.streams.capacity;

import dev.millrace.store.Transaction;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.catalog.Transitions;
import dev.millrace.streams.limits.Limits;
import dev.millrace.streams.limits.Quotas;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.sharding.KeyRange;
import dev.millrace.streams.sharding.Reshard;
import dev.millrace.streams.sharding.ShardIds;
import dev.millrace.streams.sharding.StreamShard;
import dev.millrace.wire.AwsException;
import java.math.BigInteger;
import java.time.InstantSource;
import java.util.List;
import software.amazon.awssdk.services.kinesis.model.MergeShardsRequest;
import software.amazon.awssdk.services.kinesis.model.SplitShardRequest;
import software.amazon.awssdk.services.kinesis.model.UpdateShardCountRequest;
import software.amazon.awssdk.services.kinesis.model.UpdateShardCountResponse;

/** SplitShard, MergeShards and UpdateShardCount, which only provisioned streams take. */
public final class Resharding {
    private static final int UPDATES_PER_DAY = 10;
    private static final int MAX_TARGET = 10_000;

    private final Transitions transitions;
    private final Quotas quotas;
    private final Limits limits;
    private final InstantSource clock;

    public Resharding(Transitions transitions, Quotas quotas, Limits limits, InstantSource clock) {
        this.transitions = transitions;
        this.quotas = quotas;
        this.limits = limits;
        this.clock = clock;
    }

    public void split(StreamArn arn, SplitShardRequest request) {
        BigInteger key = new BigInteger(request.newStartingHashKey());
        transitions.update(arn, (stream, transaction) -> {
            requireProvisioned(stream);
            StreamShard shard = openShard(stream, request.shardToSplit());
            KeyRange range = shard.range();
            if (key.compareTo(range.first().add(BigInteger.ONE)) <= 0 || key.compareTo(range.last()) >= 0) {
                throw KinesisErrors.invalidArgument(
                        "NewStartingHashKey " + key + " used in SplitShard() on shard " + shard.id()
                                + " in stream " + arn.inAccount()
                                + " is not both greater than one plus the shard's StartingHashKey "
                                + range.first() + " and less than the shard's EndingHashKey " + range.last() + ".");
            }
            return plan(stream, Reshard.to(stream.shards().boundaries().with(List.of(key))), transaction);
        });
    }

    public void merge(StreamArn arn, MergeShardsRequest request) {
        transitions.update(arn, (stream, transaction) -> {
            requireProvisioned(stream);
            StreamShard shard = openShard(stream, request.shardToMerge());
            StreamShard adjacent = openShard(stream, request.adjacentShardToMerge());
            if (!shard.range().precedes(adjacent.range())) {
                throw KinesisErrors.invalidArgument("Shards " + shard.id() + " and " + adjacent.id() + " in stream "
                        + arn.inAccount() + " are not an adjacent pair of shards eligible for merging");
            }
            BigInteger boundary = adjacent.range().first();
            return plan(stream, Reshard.to(stream.shards().boundaries().without(boundary)), transaction);
        });
    }

    public UpdateShardCountResponse updateCount(StreamArn arn, UpdateShardCountRequest request) {
        int target = request.targetShardCount();
        DataStream before = transitions.update(arn, (stream, transaction) -> {
            requireProvisioned(stream);
            if (target == stream.shards().open().size()) {
                return stream;
            }
            long now = clock.millis();
            checkTarget(stream.shards().open().size(), target);
            if (stream.history().shardCountUpdates().countAt(now) >= limits.fixed(UPDATES_PER_DAY)) {
                throw KinesisErrors.limitExceeded("UpdateShardCount can be called at most " + UPDATES_PER_DAY
                        + " times in 24 hours for stream " + arn.inAccount() + ".");
            }
            return plan(stream, Reshard.to(stream.shards().boundaries().evenedTo(target)), transaction)
                    .with(stream.history().withShardCountUpdate(now));
        });
        return UpdateShardCountResponse.builder()
                .streamName(arn.name())
                .streamARN(arn.toString())
                .currentShardCount(before.shards().open().size())
                .targetShardCount(target)
                .build();
    }

    private void checkTarget(int open, int target) {
        if (target > 2 * open || 2 * target < open) {
            throw KinesisErrors.invalidArgument(
                    "UpdateShardCount cannot scale " + (target > open ? "up over double" : "down below half")
                            + " your current open shard count. Current open shard count: " + open
                            + " Target shard count: " + target);
        }
        if (target > limits.fixed(MAX_TARGET)) {
            throw KinesisErrors.limitExceeded("UpdateShardCount cannot scale to more than " + MAX_TARGET + " shards.");
        }
    }

    /** Short-lived shards count against the quota, as on AWS. */
    private DataStream plan(DataStream stream, Reshard reshard, Transaction transaction) {
        int additional =
                reshard.peakOpen(stream.shards()) - stream.shards().open().size();
        quotas.admitProvisionedShards(stream.arn().scope(), additional, transaction);
        return stream.planning(reshard);
    }

    private StreamShard openShard(DataStream stream, String id) {
        String where = ShardIds.normalize(id) + " in stream " + stream.arn().inAccount();
        StreamShard shard = stream.findShard(id, clock.millis())
                .orElseThrow(() -> KinesisErrors.notFound("Could not find shard " + where + "."));
        if (shard.closed()) {
            throw KinesisErrors.invalidArgument("Shard " + where
                    + " has already been merged or split, and thus is not eligible for merging or splitting.");
        }
        return shard;
    }

    private static void requireProvisioned(DataStream stream) {
        if (stream.settings().onDemand()) {
            throw AwsException.validation(
                    "Request is invalid. Stream " + stream.arn().inAccount() + " is in On-Demand mode.");
        }
    }
}
