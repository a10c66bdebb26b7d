package dev.millrace.streams.limits;

import dev.millrace.base.Scope;
import dev.millrace.store.Transaction;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.catalog.ShardEpochs;
import dev.millrace.streams.dependents.Dependents;
import dev.millrace.streams.naming.Account;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.sharding.Reshard;
import java.time.InstantSource;
import software.amazon.awssdk.services.kinesis.model.DescribeLimitsRequest;
import software.amazon.awssdk.services.kinesis.model.DescribeLimitsResponse;
import software.amazon.awssdk.services.kinesis.model.StreamStatus;

/** The quotas of an account in a region: checks them, and reports them for DescribeLimits. */
public final class Quotas {
    private final Catalog catalog;
    private final Dependents dependents;
    private final ShardEpochs epochs;
    private final Limits limits;
    private final InstantSource clock;

    private record Usage(int provisionedShards, int onDemandStreams, int creatingStreams) {}

    public Quotas(Catalog catalog, Dependents dependents, ShardEpochs epochs, Limits limits, InstantSource clock) {
        this.catalog = catalog;
        this.dependents = dependents;
        this.epochs = epochs;
        this.limits = limits;
        this.clock = clock;
    }

    public DescribeLimitsResponse describe(Account account, DescribeLimitsRequest request) {
        Usage usage = usageOf(account.scope());
        return DescribeLimitsResponse.builder()
                .shardLimit(limits.shards(account.scope()))
                .openShardCount(usage.provisionedShards())
                .onDemandStreamCount(usage.onDemandStreams())
                .onDemandStreamCountLimit(limits.onDemandStreams())
                .channelCount(dependents.channelCount(account.scope()))
                .channelCountLimit((int) Math.min(Limits.UNLIMITED, 2L * limits.onDemandStreams()))
                .build();
    }

    public void admitNewStream(Scope scope, Transaction transaction) {
        if (limits.enforced() && settledUsageOf(scope, transaction).creatingStreams() >= limits.creatingStreams()) {
            throw KinesisErrors.limitExceeded("This request would exceed the limit of " + limits.creatingStreams()
                    + " streams in the CREATING state for the account " + scope.account() + " in " + scope.region()
                    + ".");
        }
    }

    public void admitOnDemandStream(Scope scope, Transaction transaction) {
        if (limits.enforced() && settledUsageOf(scope, transaction).onDemandStreams() >= limits.onDemandStreams()) {
            throw KinesisErrors.limitExceeded("This request would exceed the limit of " + limits.onDemandStreams()
                    + " on-demand streams for the account " + scope.account() + " in " + scope.region() + ".");
        }
    }

    public void admitProvisionedShards(Scope scope, int additional, Transaction transaction) {
        if (!limits.enforced() || additional == 0) {
            return;
        }
        int current = settledUsageOf(scope, transaction).provisionedShards();
        if ((long) current + additional > limits.shards(scope)) {
            throw KinesisErrors.limitExceeded("This request would exceed the shard limit for the account "
                    + scope.account()
                    + " in " + scope.region() + ". Current shard count for the account: " + current + ". Limit: "
                    + limits.shards(scope)
                    + ". Number of additional shards that would have resulted from this request: "
                    + additional + ". Refer to the AWS Service Limits page"
                    + " (http://docs.aws.amazon.com/general/latest/gr/aws_service_limits.html) for current limits and"
                    + " how to request higher limits.");
        }
    }

    /** Counts the usage, and makes the transaction fail if another transaction adds to the count first. */
    private Usage settledUsageOf(Scope scope, Transaction transaction) {
        epochs.take(scope, clock.millis(), transaction);
        return usageOf(scope);
    }

    private Usage usageOf(Scope scope) {
        long now = clock.millis();
        int shards = 0;
        int onDemand = 0;
        int creating = 0;
        for (DataStream stream : catalog.list(scope, "", Integer.MAX_VALUE)) {
            Reshard planned = stream.transition().reshard();
            if (stream.settings().onDemand()) {
                onDemand++;
            } else {
                shards += planned == null ? stream.shards().open().size() : planned.peakOpen(stream.shards());
            }
            // A stream that is past due stays CREATING only until its own CreateStream call finishes, so it is not
            // counted.
            if (stream.status() == StreamStatus.CREATING && stream.transition().dueMillis() > now) {
                creating++;
            }
        }
        return new Usage(shards, onDemand, creating);
    }
}
