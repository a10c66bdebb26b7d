package dev.millrace.streams.limits;

import dev.millrace.base.Scope;
import dev.millrace.streams.naming.DataPlane;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.StreamResource;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Resource;
import dev.millrace.wire.http.Response;
import dev.millrace.wire.rpc.Call;
import dev.millrace.wire.rpc.Interceptor;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;

/** AWS's limits on how often each control-plane operation may be called. */
public final class CallRates implements Interceptor {
    public static final int DEFAULT_PER_SECOND = 5;

    private static final Map<String, Integer> PER_ACCOUNT =
            Map.of("DescribeLimits", 1, "DescribeStream", 10, "UpdateShardCount", 10, "DescribeStreamSummary", 20);
    private static final Map<String, Integer> PER_STREAM = Map.of(
            "ListShards", 1000, "DescribeStreamConsumer", 20, "ListStreamConsumers", 5, "DeregisterStreamConsumer", 5);

    private final InstantSource clock;
    private final BiFunction<String, Resource, Optional<Rate>> rates;
    private final Function<Resource, AwsException> refusal;
    private final Map<Key, TokenBucket> buckets = new HashMap<>();

    /** {@code stream} is empty if the whole account shares the rate. */
    public record Rate(int perSecond, String stream) {}

    private record Key(String operation, Scope scope, String stream) {}

    /** {@code rates} gives nothing for an operation of the data plane. */
    public CallRates(
            InstantSource clock,
            BiFunction<String, Resource, Optional<Rate>> rates,
            Function<Resource, AwsException> refusal) {
        this.clock = clock;
        this.rates = rates;
        this.refusal = refusal;
    }

    public static CallRates ofKinesis(InstantSource clock) {
        return new CallRates(clock, CallRates::kinesisRate, KinesisErrors::callRateExceeded);
    }

    @Override
    public CompletionStage<Response> intercept(
            Call call, Resource resource, Supplier<CompletionStage<Response>> proceed) {
        Rate rate = rates.apply(call.operation(), resource).orElse(null);
        if (rate != null
                && !admit(new Key(call.operation(), resource.arn().scope(), rate.stream()), rate.perSecond())) {
            throw refusal.apply(resource);
        }
        return proceed.get();
    }

    /** Drops the full buckets, since a new bucket starts full. */
    public synchronized void sweep() {
        long now = clock.millis();
        buckets.values().removeIf(bucket -> bucket.isFull(now));
    }

    private synchronized boolean admit(Key key, int perSecond) {
        return buckets.computeIfAbsent(key, absent -> new TokenBucket(perSecond))
                .tryTakeOne(clock.millis());
    }

    private static Optional<Rate> kinesisRate(String operation, Resource resource) {
        if (DataPlane.OPERATIONS.contains(operation)) {
            return Optional.empty();
        }
        String stream = PER_STREAM.containsKey(operation) && resource instanceof StreamResource owned
                ? owned.stream().name()
                : "";
        return Optional.of(new Rate(
                PER_STREAM.getOrDefault(operation, PER_ACCOUNT.getOrDefault(operation, DEFAULT_PER_SECOND)), stream));
    }
}
