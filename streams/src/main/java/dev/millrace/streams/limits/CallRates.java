package dev.millrace.streams.limits;

import dev.millrace.base.Scope;
import dev.millrace.streams.naming.DataPlane;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.StreamResource;
import dev.millrace.wire.Resource;
import dev.millrace.wire.http.Response;
import dev.millrace.wire.rpc.Call;
import dev.millrace.wire.rpc.Interceptor;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;

/** AWS's limits on how often each control-plane operation may be called. */
public final class CallRates implements Interceptor {
    private static final int DEFAULT_PER_SECOND = 5;

    private static final Map<String, Integer> PER_ACCOUNT =
            Map.of("DescribeLimits", 1, "DescribeStream", 10, "UpdateShardCount", 10, "DescribeStreamSummary", 20);

    private static final Map<String, Integer> PER_STREAM = Map.of(
            "ListShards", 1000, "DescribeStreamConsumer", 20, "ListStreamConsumers", 5, "DeregisterStreamConsumer", 5);

    private final InstantSource clock;
    private final Map<Key, TokenBucket> buckets = new HashMap<>();

    private record Key(String operation, Scope scope, String stream) {}

    public CallRates(InstantSource clock) {
        this.clock = clock;
    }

    @Override
    public CompletionStage<Response> intercept(
            Call call, String action, Resource resource, Supplier<CompletionStage<Response>> proceed) {
        if (!DataPlane.OPERATIONS.contains(call.operation()) && !admit(call.operation(), resource)) {
            throw KinesisErrors.callRateExceeded(resource);
        }
        return proceed.get();
    }

    /** A full bucket is the same as none. */
    public synchronized void sweep() {
        long now = clock.millis();
        buckets.values().removeIf(bucket -> bucket.isFull(now));
    }

    private synchronized boolean admit(String operation, Resource resource) {
        String stream = PER_STREAM.containsKey(operation) && resource instanceof StreamResource owned
                ? owned.stream().name()
                : "";
        int perSecond = PER_STREAM.getOrDefault(operation, PER_ACCOUNT.getOrDefault(operation, DEFAULT_PER_SECOND));
        return buckets.computeIfAbsent(
                        new Key(operation, resource.arn().scope(), stream), key -> new TokenBucket(perSecond))
                .tryTakeOne(clock.millis());
    }
}
