package dev.millrace.streams.limits;

import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.sharding.ShardMap;
import dev.millrace.streams.sharding.StreamShard;
import dev.millrace.wire.AwsException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/** AWS's throughput limits on the shards of one stream. */
public final class StreamThrottle {
    public static final int WRITE_BYTES_PER_SECOND = 1 << 20;
    public static final int WRITE_RECORDS_PER_SECOND = 1000;
    public static final int READ_BYTES_PER_SECOND = 2 << 20;

    private static final int READ_CALLS_PER_SECOND = 5;

    private final StreamArn stream;
    private final boolean enforced;
    private final Map<Integer, ShardBuckets> shards = new HashMap<>();
    private final Set<Integer> charged = new HashSet<>();
    private final TokenBucket dryRuns = new TokenBucket(1);

    private static final class ShardBuckets {
        final TokenBucket writeBytes = new TokenBucket(WRITE_BYTES_PER_SECOND);
        final TokenBucket writeRecords = new TokenBucket(WRITE_RECORDS_PER_SECOND);
        final TokenBucket readBytes = new TokenBucket(READ_BYTES_PER_SECOND);
        final TokenBucket readCalls = new TokenBucket(READ_CALLS_PER_SECOND);
        final TokenBucket iteratorCalls = new TokenBucket(READ_CALLS_PER_SECOND);
        // Nodes tell each other their charges in this order.
        final List<TokenBucket> all = List.of(writeBytes, writeRecords, readBytes, readCalls, iteratorCalls);
    }

    StreamThrottle(StreamArn stream, boolean enforced) {
        this.stream = stream;
        this.enforced = enforced;
    }

    public static AwsException writeExceeded(StreamArn stream, StreamShard shard) {
        return KinesisErrors.throughputExceeded(
                "Rate exceeded for shard " + shard.id() + " in stream " + stream.inAccount() + ".");
    }

    /** Charges for a record if the shard has room for it. A refused record costs nothing. */
    public boolean admitWrite(StreamShard shard, int bytes, long nowMillis) {
        return passes(shard, buckets -> {
            boolean fits = buckets.writeBytes.allows(bytes, nowMillis) && buckets.writeRecords.tryTakeOne(nowMillis);
            if (fits) {
                buckets.writeBytes.take(bytes);
            }
            return fits;
        });
    }

    /** Admits a poll, whose bytes are charged afterwards. All of a shard's pollers share the limit. */
    public boolean tryAdmitRead(StreamShard shard, long nowMillis) {
        return passes(
                shard, buckets -> buckets.readBytes.isPositive(nowMillis) && buckets.readCalls.tryTakeOne(nowMillis));
    }

    public synchronized void chargeRead(StreamShard shard, long bytes, long nowMillis) {
        if (enforced) {
            bucketsOf(shard).readBytes.chargeAfterwards(bytes, nowMillis);
        }
    }

    public void admitIterator(StreamShard shard, long nowMillis) {
        if (!passes(shard, buckets -> buckets.iteratorCalls.tryTakeOne(nowMillis))) {
            throw readExceeded(shard);
        }
    }

    /** Returns the answer to a dry run that has passed its checks. Dry runs have a limit of their own. */
    public synchronized AwsException answerDryRun(String operation, long nowMillis) {
        return enforced && !dryRuns.tryTakeOne(nowMillis)
                ? AwsException.client(
                        "ThrottlingException", "Rate exceeded for DryRun on stream " + stream.inAccount() + ".")
                : AwsException.client(
                        "DryRunOperationException",
                        "DryRunOperation validation succeeded while calling " + operation
                                + " operation.: Request would have succeeded, but DryRun flag is set.");
    }

    /** Returns what each shard's buckets were charged on this node since the last call. */
    synchronized Map<Integer, long[]> takeCharges() {
        Map<Integer, long[]> charges = new HashMap<>();
        for (int shard : charged) {
            charges.put(
                    shard,
                    bucketsAt(shard).all.stream()
                            .mapToLong(TokenBucket::takeUnshared)
                            .toArray());
        }
        charged.clear();
        return charges;
    }

    synchronized void chargeFromElsewhere(Map<Integer, long[]> charges, long nowMillis) {
        charges.forEach((shard, amounts) -> {
            List<TokenBucket> buckets = bucketsAt(shard).all;
            for (int index = 0; index < Math.min(amounts.length, buckets.size()); index++) {
                buckets.get(index).chargeFromElsewhere(amounts[index], nowMillis);
            }
        });
    }

    synchronized void forgetShardsNotIn(ShardMap present) {
        shards.keySet().removeIf(index -> present.find(index).isEmpty());
        charged.retainAll(shards.keySet());
    }

    private boolean passes(StreamShard shard, Predicate<ShardBuckets> check) {
        if (!enforced) {
            return true;
        }
        synchronized (this) {
            return check.test(bucketsOf(shard));
        }
    }

    private ShardBuckets bucketsOf(StreamShard shard) {
        charged.add(shard.index());
        return bucketsAt(shard.index());
    }

    private ShardBuckets bucketsAt(int shard) {
        return shards.computeIfAbsent(shard, index -> new ShardBuckets());
    }

    public AwsException readExceeded(StreamShard shard) {
        return KinesisErrors.throughputExceeded(
                "Rate exceeded for Shard - " + stream.scope().account() + "/" + stream.name() + "/" + shard.id());
    }
}
