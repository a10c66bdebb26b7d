package dev.millrace.streams.lifecycle;

import dev.millrace.base.ThrottledLog;
import dev.millrace.store.Cluster;
import dev.millrace.store.NoSuchLogException;
import dev.millrace.store.Store;
import dev.millrace.store.StoreException;
import dev.millrace.store.Transaction;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.catalog.Retention;
import dev.millrace.streams.catalog.Transitions;
import dev.millrace.streams.dependents.Dependents;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.wire.AwsException;
import java.time.InstantSource;
import java.util.function.BiPredicate;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import software.amazon.awssdk.services.kinesis.model.DecreaseStreamRetentionPeriodRequest;
import software.amazon.awssdk.services.kinesis.model.IncreaseStreamRetentionPeriodRequest;

/** The two retention operations, and the trimming that frees the space of expired records and shards. */
public final class RetentionPeriods {
    private final Catalog catalog;
    private final Dependents dependents;
    private final Transitions transitions;
    private final Store store;
    private final InstantSource clock;
    private final ThrottledLog failures = new ThrottledLog(RetentionPeriods.class);

    public RetentionPeriods(Catalog catalog, Dependents dependents, Transitions transitions, Store store) {
        this.transitions = transitions;
        this.catalog = catalog;
        this.dependents = dependents;
        this.store = store;
        this.clock = store.clock();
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
        trim(() -> catalog.find(arn).stream(), (stream, transaction) -> true);
    }

    public void trimAll() {
        Cluster cluster = store.cluster();
        trim(
                () -> catalog.all().stream().filter(stream -> cluster.runs(stream.job())),
                (stream, transaction) -> cluster.claim(stream.job(), transaction));
    }

    private void trim(Supplier<Stream<DataStream>> chosen, BiPredicate<DataStream, Transaction> permitted) {
        // The time is read first. With a later time, a period that has just been raised would still be applied.
        long now = clock.millis();
        tolerating(() -> {
            store.state().catchUp();
            for (DataStream stream : chosen.get().toList()) {
                if (stream.servesData() && stream.horizon(now) > stream.createdMillis()) {
                    tolerating(() -> trim(stream, dependents.neededFrom(stream, stream.horizon(now)), permitted));
                }
            }
        });
    }

    private void trim(DataStream seen, long beforeMillis, BiPredicate<DataStream, Transaction> permitted) {
        store.logs().trim(seen.log(), beforeMillis);
        if (!seen.shards().withoutExpired(beforeMillis).equals(seen.shards())) {
            catalog.updateIfPresent(
                    seen.arn(),
                    (stream, transaction) -> stream.log().equals(seen.log()) && permitted.test(stream, transaction)
                            ? stream.with(stream.shards().withoutExpired(beforeMillis))
                            : stream);
        }
    }

    private void tolerating(Runnable trimming) {
        try {
            trimming.run();
        } catch (NoSuchLogException deletedMeanwhile) {
            // Then its space is free already.
        } catch (StoreException e) {
            failures.error(e.getMessage());
        }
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
