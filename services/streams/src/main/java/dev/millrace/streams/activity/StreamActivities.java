package dev.millrace.streams.activity;

import dev.millrace.base.Futures;
import dev.millrace.base.Scope;
import dev.millrace.base.metrics.Readings;
import dev.millrace.store.ClusterQuery;
import dev.millrace.store.Store;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.catalog.PerStream;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.naming.StreamResource;
import dev.millrace.streams.sharding.StreamShard;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Resource;
import dev.millrace.wire.http.Response;
import dev.millrace.wire.rpc.Call;
import dev.millrace.wire.rpc.Interceptor;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The activity of every stream. Each node counts its own calls, in memory, and reports add up those of all nodes. */
public final class StreamActivities implements Interceptor {
    private static final Set<String> COUNTED = Set.of("PutRecord", "PutRecords", "GetRecords");

    private final Catalog catalog;
    private final InstantSource clock;
    private final PerStream<StreamActivity> activities;
    private final ClusterQuery<Wanted, Reports> streams;
    private final ClusterQuery<Wanted, ShardsReport> shards;
    private final ClusterQuery<Wanted, Peaks> peaks;

    /**
     * These three records are messages between nodes. All nodes report as of the same time, so that their steps line
     * up.
     */
    private record Wanted(List<StreamArn> streams, long nowMillis) {}

    private record Reports(Map<String, StreamReport> byArn) {}

    private record Peaks(Map<String, WritePeak> byArn) {}

    /** {@code kilobyte} is what a record's size is rounded by, for its price. */
    public StreamActivities(Catalog catalog, Store store, int kilobyte, Executor threads) {
        this.catalog = catalog;
        this.clock = store.clock();
        long startedMillis = clock.millis();
        activities = new PerStream<>(
                catalog, stream -> new StreamActivity(Math.max(startedMillis, madeMillis(stream)), kilobyte));
        streams = new ClusterQuery<>(
                store.cluster(), "stream-activity", Wanted.class, Reports.class, this::reportHere, threads);
        shards = new ClusterQuery<>(
                store.cluster(), "shard-activity", Wanted.class, ShardsReport.class, this::reportShardsHere, threads);
        peaks = new ClusterQuery<>(store.cluster(), "write-peaks", Wanted.class, Peaks.class, this::peaksHere, threads);
    }

    /** A stream's own time of creation is cut to the second, which would understate the rates of a new one. */
    private static long madeMillis(DataStream stream) {
        return stream.shards().find(0).map(StreamShard::openedMillis).orElse(stream.createdMillis());
    }

    public StreamActivity of(DataStream stream) {
        return activities.of(stream);
    }

    @Override
    public CompletionStage<Response> intercept(
            Call call, Resource resource, Supplier<CompletionStage<Response>> proceed) {
        if (!COUNTED.contains(call.operation()) || !(resource instanceof StreamResource owned)) {
            return proceed.get();
        }
        long begun = System.nanoTime();
        CompletionStage<Response> reply;
        try {
            reply = proceed.get();
        } catch (RuntimeException e) {
            reply = CompletableFuture.failedFuture(e);
        }
        return reply.whenComplete((response, failure) -> catalog.find(owned.stream())
                .ifPresent(stream -> of(stream).ended(call.operation(), begun, refusalIn(failure), clock.millis())));
    }

    /** Returns how a failed call is counted, or null if the failure is the caller's mistake. */
    public static Written.@Nullable Fate refusalIn(@Nullable Throwable failure) {
        if (failure == null) {
            return null;
        }
        if (Futures.causeOf(failure) instanceof AwsException error && error.status() < 500) {
            return error.type().equals(KinesisErrors.THROUGHPUT_EXCEEDED) ? Written.Fate.THROTTLED : null;
        }
        return Written.Fate.FAILED;
    }

    public void sweep() {
        activities.sweep((activity, stream) -> activity.forgetWhatIsGone(stream, clock.millis()));
    }

    /** Gives this node's metrics. */
    public void describe(Predicate<Scope> visible, Readings readings) {
        for (DataStream stream : catalog.all()) {
            StreamArn arn = stream.arn();
            if (visible.test(arn.scope())) {
                of(stream).describe(stream, readings.in(arn.scope()).with("stream", arn.name()), clock.millis());
            }
        }
    }

    /** Returns the whole cluster's report of each stream that still exists, by its ARN. May block. */
    public Map<String, StreamReport> report(List<StreamArn> wanted, long nowMillis) {
        Map<String, StreamReport> all = new HashMap<>();
        streams.askAll(new Wanted(wanted, nowMillis))
                .forEach(node -> node.byArn().forEach((arn, report) -> all.merge(arn, report, StreamReport::plus)));
        return all;
    }

    /** May block. */
    public ShardsReport reportShards(StreamArn stream, long nowMillis) {
        return shards.askAll(new Wanted(List.of(stream), nowMillis)).stream()
                .reduce(ShardsReport::plus)
                .orElseThrow();
    }

    /** As {@link #report}. */
    public Map<String, WritePeak> peaks(List<StreamArn> wanted, long nowMillis) {
        Map<String, WritePeak> all = new HashMap<>();
        peaks.askAll(new Wanted(wanted, nowMillis))
                .forEach(node -> node.byArn().forEach((arn, peak) -> all.merge(arn, peak, WritePeak::plus)));
        return all;
    }

    private Peaks peaksHere(Wanted wanted) {
        Map<String, WritePeak> byArn = new HashMap<>();
        found(wanted)
                .forEach(stream -> byArn.put(stream.arn().toString(), of(stream).peak()));
        return new Peaks(byArn);
    }

    private Reports reportHere(Wanted wanted) {
        Map<String, StreamReport> reports = new HashMap<>();
        found(wanted)
                .forEach(stream ->
                        reports.put(stream.arn().toString(), of(stream).report(stream, wanted.nowMillis())));
        return new Reports(reports);
    }

    private ShardsReport reportShardsHere(Wanted wanted) {
        return found(wanted)
                .findAny()
                .map(stream -> of(stream).reportShards(wanted.nowMillis()))
                .orElseGet(() -> new ShardsReport(List.of(), List.of()));
    }

    private Stream<DataStream> found(Wanted wanted) {
        return wanted.streams().stream().flatMap(arn -> catalog.find(arn).stream());
    }
}
