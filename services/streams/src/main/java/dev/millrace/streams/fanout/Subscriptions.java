package dev.millrace.streams.fanout;

import dev.millrace.store.Store;
import dev.millrace.streams.activity.ConsumerActivity;
import dev.millrace.streams.activity.StreamActivities;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.StreamConsumer;
import dev.millrace.streams.limits.Limits;
import dev.millrace.streams.limits.Throttles;
import dev.millrace.streams.naming.ConsumerArn;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.reading.Cursor;
import dev.millrace.streams.reading.ShardReader;
import dev.millrace.streams.reading.StartingPoint;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.http.Response;
import dev.millrace.wire.model.Constraints;
import dev.millrace.wire.model.ShapeReader;
import dev.millrace.wire.rpc.Call;
import dev.millrace.wire.rpc.Operation;
import java.time.InstantSource;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import software.amazon.awssdk.services.kinesis.model.StartingPosition;
import software.amazon.awssdk.services.kinesis.model.SubscribeToShardRequest;

/** SubscribeToShard: admits subscriptions, and wakes them when their stream changes. */
public final class Subscriptions {
    private final Catalog catalog;
    private final Throttles throttles;
    private final StreamActivities activities;

    private final ShardReader reader;
    private final InstantSource clock;
    private final Executor readThreads;
    private final Function<Throwable, AwsException> errors;

    private final SubscriptionSlots slots;

    /** {@code errors} converts a failure that occurs after the reply has begun. */
    public Subscriptions(
            Catalog catalog,
            ShardReader reader,
            Throttles throttles,
            StreamActivities activities,
            Limits limits,
            Store store,
            Executor readThreads,
            Function<Throwable, AwsException> errors) {
        this.catalog = catalog;
        this.throttles = throttles;
        this.activities = activities;
        this.slots = new SubscriptionSlots(store.cluster(), limits.enforced());
        this.reader = reader;
        this.clock = store.clock();
        this.readThreads = readThreads;
        this.errors = errors;
        catalog.onChange(slots::wakeAllOf);
    }

    public Operation<?, ?> subscribeToShard(Constraints constraints) {
        return new Operation<>(
                "SubscribeToShard",
                ShapeReader.decoder(SubscribeToShardRequest::builder, constraints),
                ConsumerArn::of,
                (call, consumer, request) ->
                        CompletableFuture.supplyAsync(() -> subscribe(call, consumer, request), readThreads));
    }

    /** Drops the slots that are not in use. */
    public void sweep() {
        slots.sweep(clock.millis());
    }

    private Response subscribe(Call call, ConsumerArn arn, SubscribeToShardRequest request) {
        long now = clock.millis();
        StartingPosition position = request.startingPosition();
        StartingPoint point = new StartingPoint(position.type(), position.sequenceNumber(), position.timestamp());
        point.check(now);
        requireActive(arn);
        ShardReader.Source source = reader.sourceOf(arn.stream(), request.shardId());
        Cursor start = reader.start(source, point);
        if (Boolean.TRUE.equals(request.dryRun())) {
            throw throttles.of(source.stream()).answerDryRun(call.operation(), now);
        }
        ConsumerActivity activity = activities.of(source.stream()).of(arn);
        Subscription admitted;
        try {
            admitted = slots.use(new SubscriptionSlots.Key(start.log(), arn, start.shard()), slot -> {
                Subscription subscription =
                        new Subscription(reader, clock, readThreads, errors, slot, call, activity, start);
                slot.take(subscription, now);
                return subscription;
            });
        } catch (AwsException tooSoon) {
            activity.refused();
            throw tooSoon;
        }
        return call.replyWithEvents(admitted::open);
    }

    private void requireActive(ConsumerArn arn) {
        StreamConsumer consumer = catalog.require(arn.stream()).consumers().require(arn);
        if (!consumer.active()) {
            throw KinesisErrors.inUse(
                    "Consumer " + consumer.name() + " with creation timestamp " + consumer.createdSecond()
                            + " under stream: " + arn.stream().name() + " , account "
                            + arn.stream().scope().account()
                            + " is not in ACTIVE status.");
        }
    }
}
