package dev.millrace.streams.lifecycle;

import dev.millrace.streams.catalog.Retention;
import dev.millrace.streams.catalog.Transitions;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.wire.AwsException;
import java.time.InstantSource;
import java.util.function.IntConsumer;
import software.amazon.awssdk.services.kinesis.model.DecreaseStreamRetentionPeriodRequest;
import software.amazon.awssdk.services.kinesis.model.IncreaseStreamRetentionPeriodRequest;

/** IncreaseStreamRetentionPeriod and DecreaseStreamRetentionPeriod. */
public final class RetentionPeriods {
    private final Transitions transitions;
    private final Trimming trimming;
    private final InstantSource clock;

    public RetentionPeriods(Transitions transitions, Trimming trimming, InstantSource clock) {
        this.transitions = transitions;
        this.trimming = trimming;
        this.clock = clock;
    }

    // An equal period succeeds in both directions: Terraform "raises" every new stream to the 24 hours that it has.
    public void increase(StreamArn arn, IncreaseStreamRetentionPeriodRequest request) {
        int hours = request.retentionPeriodHours();
        change(arn, hours, existing -> {
            if (hours < existing) {
                throw wrongDirection(arn, hours, "shorter", existing, "DecreaseRetentionPeriod");
            }
        });
    }

    public void decrease(StreamArn arn, DecreaseStreamRetentionPeriodRequest request) {
        int hours = request.retentionPeriodHours();
        change(arn, hours, existing -> {
            if (hours > existing) {
                throw wrongDirection(arn, hours, "longer", existing, "IncreaseRetentionPeriod");
            }
        });
        trimming.trimNow(arn);
    }

    private void change(StreamArn arn, int hours, IntConsumer checkAgainstExisting) {
        if (hours < Retention.MIN_HOURS) {
            throw outOfRange("Minimum", Retention.MIN_HOURS, hours, "short");
        }
        if (hours > Retention.MAX_HOURS) {
            throw outOfRange("Maximum", Retention.MAX_HOURS, hours, "long");
        }
        transitions.update(arn, (stream, transaction) -> {
            Retention existing = stream.settings().retention();
            checkAgainstExisting.accept(existing.hours());
            return hours == existing.hours()
                    ? stream
                    : stream.with(stream.settings().withRetention(existing.changedTo(hours, clock.millis())));
        });
    }

    private static AwsException outOfRange(String bound, int boundHours, int hours, String too) {
        return KinesisErrors.invalidArgument(bound + " allowed retention period is " + boundHours
                + " hours. Requested retention period (" + hours + " hours) is too " + too + ".");
    }

    private static AwsException wrongDirection(StreamArn arn, int hours, String than, int existing, String otherApi) {
        return KinesisErrors.invalidArgument(
                "Requested retention period (" + hours + " hours) for stream " + arn.name() + " can not be " + than
                        + " than existing retention period (" + existing + " hours). Use " + otherApi + " API.");
    }
}
