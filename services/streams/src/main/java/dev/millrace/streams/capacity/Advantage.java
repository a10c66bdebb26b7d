package dev.millrace.streams.capacity;

import dev.millrace.base.Scope;
import dev.millrace.store.State;
import dev.millrace.store.Transaction;
import dev.millrace.store.ValueFormat;
import dev.millrace.store.Values;
import dev.millrace.streams.naming.Account;
import dev.millrace.wire.AwsException;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.kinesis.model.DescribeAccountSettingsRequest;
import software.amazon.awssdk.services.kinesis.model.DescribeAccountSettingsResponse;
import software.amazon.awssdk.services.kinesis.model.MinimumThroughputBillingCommitmentInputStatus;
import software.amazon.awssdk.services.kinesis.model.MinimumThroughputBillingCommitmentOutput;
import software.amazon.awssdk.services.kinesis.model.MinimumThroughputBillingCommitmentOutputStatus;
import software.amazon.awssdk.services.kinesis.model.UpdateAccountSettingsRequest;
import software.amazon.awssdk.services.kinesis.model.UpdateAccountSettingsResponse;

/** On-demand Advantage: the account's commitment to a minimum throughput, which binds for 24 hours. */
public final class Advantage {
    private static final long BINDING_MILLIS = TimeUnit.HOURS.toMillis(24);

    private final State state;
    private final Values<Commitment> commitments;
    private final InstantSource clock;

    /** A stored format. The end is null until the account asks for one, and may be in the future. */
    private record Commitment(long startedMillis, @Nullable Long endMillis) {
        boolean holdsAt(long nowMillis) {
            return endMillis == null || nowMillis < endMillis;
        }
    }

    public Advantage(State state, InstantSource clock) {
        this.state = state;
        this.commitments = new Values<>(state, "account-settings/", new ValueFormat<>(Commitment.class, 1));
        this.clock = clock;
    }

    public boolean isEnabled(Scope scope) {
        return load(scope)
                .filter(commitment -> commitment.holdsAt(clock.millis()))
                .isPresent();
    }

    void require(Scope scope) {
        if (!isEnabled(scope)) {
            throw AwsException.validation(
                    "Account " + scope.account() + " is not enabled for minimum throughput billing commitment");
        }
    }

    public DescribeAccountSettingsResponse describe(Account account, DescribeAccountSettingsRequest request) {
        return DescribeAccountSettingsResponse.builder()
                .minimumThroughputBillingCommitment(report(account.scope()))
                .build();
    }

    public UpdateAccountSettingsResponse update(Account account, UpdateAccountSettingsRequest request) {
        boolean enable = request.minimumThroughputBillingCommitment().status()
                == MinimumThroughputBillingCommitmentInputStatus.ENABLED;
        state.update(transaction -> change(account.scope(), enable, transaction));
        return UpdateAccountSettingsResponse.builder()
                .minimumThroughputBillingCommitment(report(account.scope()))
                .build();
    }

    private void change(Scope scope, boolean enable, Transaction transaction) {
        long now = clock.millis();
        Optional<Long> started = commitments
                .read(scope.key(), transaction)
                .filter(commitment -> commitment.holdsAt(now))
                .map(Commitment::startedMillis);
        if (!enable && started.isEmpty()) {
            return;
        }
        long start = started.orElse(now);
        Commitment changed = new Commitment(start, enable ? null : Math.max(now, start + BINDING_MILLIS));
        commitments.put(scope.key(), changed, transaction);
    }

    private MinimumThroughputBillingCommitmentOutput report(Scope scope) {
        MinimumThroughputBillingCommitmentOutput.Builder report = MinimumThroughputBillingCommitmentOutput.builder()
                .status(MinimumThroughputBillingCommitmentOutputStatus.DISABLED);
        load(scope).ifPresent(commitment -> {
            Long end = commitment.endMillis();
            report.startedAt(Instant.ofEpochMilli(commitment.startedMillis()));
            if (end != null && !commitment.holdsAt(clock.millis())) {
                report.endedAt(Instant.ofEpochMilli(end));
            } else {
                report.earliestAllowedEndAt(Instant.ofEpochMilli(commitment.startedMillis() + BINDING_MILLIS))
                        .status(
                                end == null
                                        ? MinimumThroughputBillingCommitmentOutputStatus.ENABLED
                                        : MinimumThroughputBillingCommitmentOutputStatus
                                                .ENABLED_UNTIL_EARLIEST_ALLOWED_END);
            }
        });
        return report.build();
    }

    private Optional<Commitment> load(Scope scope) {
        state.catchUp();
        return commitments.get(scope.key());
    }
}
