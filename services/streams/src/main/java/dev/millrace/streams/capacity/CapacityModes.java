package dev.millrace.streams.capacity;

import dev.millrace.base.Scope;
import dev.millrace.store.Transaction;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.catalog.Demand;
import dev.millrace.streams.catalog.Transitions;
import dev.millrace.streams.dependents.Dependents;
import dev.millrace.streams.limits.Limits;
import dev.millrace.streams.limits.Quotas;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.sharding.Reshard;
import java.time.Duration;
import java.time.InstantSource;
import software.amazon.awssdk.services.kinesis.model.StreamMode;
import software.amazon.awssdk.services.kinesis.model.UpdateStreamModeRequest;
import software.amazon.awssdk.services.kinesis.model.UpdateStreamWarmThroughputRequest;
import software.amazon.awssdk.services.kinesis.model.UpdateStreamWarmThroughputResponse;
import software.amazon.awssdk.services.kinesis.model.WarmThroughputObject;

/** UpdateStreamMode and UpdateStreamWarmThroughput. Warm throughput is one shard for each MiB/s. */
public final class CapacityModes {
    public static final int MIN_ON_DEMAND_SHARDS = 4;

    private static final int SWITCHES_PER_DAY = 2;

    private final Transitions transitions;
    private final Dependents dependents;
    private final Advantage advantage;
    private final Quotas quotas;
    private final Limits limits;
    private final InstantSource clock;

    public CapacityModes(
            Transitions transitions,
            Dependents dependents,
            Advantage advantage,
            Quotas quotas,
            Limits limits,
            InstantSource clock) {
        this.transitions = transitions;
        this.dependents = dependents;
        this.advantage = advantage;
        this.quotas = quotas;
        this.limits = limits;
        this.clock = clock;
    }

    /** Checks a request for warm throughput. AWS does so before it looks for the stream. */
    public void checkWarm(Scope scope, StreamMode mode, int mibps) {
        advantage.require(scope);
        if (mode != StreamMode.ON_DEMAND) {
            throw KinesisErrors.invalidArgument("WarmThroughputMiBps can only be set in On-Demand StreamMode.");
        }
        if (mibps > limits.onDemandShards(scope)) {
            throw KinesisErrors.limitExceeded("WarmThroughputMiBps " + mibps + " exceeds the limit of "
                    + limits.onDemandShards(scope) + " for an on-demand stream in " + scope.region() + ".");
        }
    }

    public void updateMode(StreamArn arn, UpdateStreamModeRequest request) {
        StreamMode mode = request.streamModeDetails().streamMode();
        Integer warm = request.warmThroughputMiBps();
        if (warm != null) {
            checkWarm(arn.scope(), mode, warm);
        }
        transitions.update(arn, (stream, transaction) -> {
            if (stream.settings().mode() == mode) {
                return warm == null ? stream : warmed(stream, warm);
            }
            DataStream switched = switched(stream, mode, transaction);
            return warm == null || warm == 0 ? switched : warmed(switched, warm);
        });
    }

    public UpdateStreamWarmThroughputResponse updateWarm(StreamArn arn, UpdateStreamWarmThroughputRequest request) {
        int warm = request.warmThroughputMiBps();
        checkWarm(arn.scope(), StreamMode.ON_DEMAND, warm);
        DataStream before = transitions.update(arn, (stream, transaction) -> {
            checkWarm(arn.scope(), stream.settings().mode(), warm);
            return warmed(stream, warm);
        });
        return UpdateStreamWarmThroughputResponse.builder()
                .streamName(arn.name())
                .streamARN(arn.toString())
                .warmThroughput(WarmThroughputObject.builder()
                        .targetMiBps(warm)
                        .currentMiBps(before.shards().open().size())
                        .build())
                .build();
    }

    /** A switch keeps the shards. */
    private DataStream switched(DataStream stream, StreamMode mode, Transaction transaction) {
        long now = clock.millis();
        StreamArn arn = stream.arn();
        int open = stream.shards().open().size();
        if (stream.settings().placesRecords()) {
            throw KinesisErrors.invalidArgument("Stream " + arn.inAccount()
                    + " cannot leave On-Demand StreamMode while its RecordDistributionStrategy is AUTO.");
        }
        if (stream.history().modeSwitches().countAt(now) >= limits.fixed(SWITCHES_PER_DAY)) {
            throw KinesisErrors.limitExceeded(
                    "The StreamMode of stream " + arn.inAccount() + " can be switched at most twice in 24 hours.");
        }
        if (mode == StreamMode.ON_DEMAND) {
            quotas.admitOnDemandStream(arn.scope(), transaction);
        } else {
            dependents.requireNone(stream, "leave On-Demand StreamMode", transaction);
            quotas.admitProvisionedShards(arn.scope(), open, transaction);
        }
        return stream.with(stream.settings().withCapacity(mode, 0))
                .with(stream.history().withModeSwitch(now).withDemand(Demand.NONE.holding(open, now)));
    }

    /** A higher value only adds shards. The same or a lower one also releases those that the last hour did not need. */
    private DataStream warmed(DataStream stream, int warm) {
        int open = stream.shards().open().size();
        DataStream changed = stream.with(stream.settings().withCapacity(StreamMode.ON_DEMAND, warm));
        int kept = open;
        if (warm <= stream.settings().warmMibps()) {
            long now = clock.millis();
            Demand recent = stream.history().demand().peaksWithin(Duration.ofHours(1), now);
            kept = Math.min(open, Math.max(MIN_ON_DEMAND_SHARDS, recent.needed(now)));
            changed = changed.with(stream.history().withDemand(recent));
        }
        int target = Math.max(warm, kept);
        return target == open
                ? changed
                : changed.planning(Reshard.to(stream.shards().boundaries().evenedTo(target)));
    }
}
