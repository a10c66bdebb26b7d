package dev.millrace.streams.lifecycle;

import dev.millrace.base.ThrottledLog;
import dev.millrace.store.Logs;
import dev.millrace.store.NoSuchLogException;
import dev.millrace.store.StoreException;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.catalog.Retention;
import dev.millrace.streams.catalog.Transitions;
import dev.millrace.streams.dependents.Dependents;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.wire.AwsException;
import java.time.InstantSource;
import java.util.function.IntConsumer;
import software.amazon.awssdk.services.kinesis.model.DecreaseStreamRetentionPeriodRequest;
import software.amazon.awssdk.services.kinesis.model.IncreaseStreamRetentionPeriodRequest;

/** The two retention operations, and the trimming that frees the space of expired records and shards. */
public final class RetentionPeriods {
    private final Catalog catalog;
    private final Dependents dependents;
    private final Transitions transitions;
    private final Logs logs;
    private final InstantSource clock;
    private final ThrottledLog failures = new ThrottledLog(RetentionPeriods.class);

    public RetentionPeriods(
            Catalog catalog, Dependents dependents, Transitions transitions, Logs logs, InstantSource clock) {
        this.transitions = transitions;
        this.catalog = catalog;
        this.dependents = dependents;
        this.logs = logs;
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
        trim(arn);
    }

    public void trimAll() {
        catalog.all().forEach(stream -> trim(stream.arn()));
    }

    private void trim(StreamArn arn) {
        // The time is read first. With a later time, a period that has just been raised would still be applied.
        long now = clock.millis();
        try {
            catalog.find(arn)
                    .filter(DataStream::servesData)
                    .ifPresent(stream -> trim(stream, dependents.neededFrom(stream, stream.horizon(now))));
        } catch (NoSuchLogException deletedMeanwhile) {
            // Then its space is free already.
        } catch (StoreException e) {
            failures.error(e.getMessage());
        }
    }

    private void trim(DataStream seen, long beforeMillis) {
        logs.trim(seen.log(), beforeMillis);
        catalog.updateIfPresent(
                seen.arn(),
                (stream, transaction) -> stream.log().equals(seen.log())
                        ? stream.with(stream.shards().withoutExpired(beforeMillis))
                        : stream);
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
