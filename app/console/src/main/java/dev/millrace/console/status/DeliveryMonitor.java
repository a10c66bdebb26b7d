package dev.millrace.console.status;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.millrace.channels.model.Channels;
import dev.millrace.delivery.activity.DeliveryActivities;
import dev.millrace.delivery.activity.DeliveryActivity;
import dev.millrace.delivery.activity.DeliveryReport;
import dev.millrace.delivery.checkpoint.Checkpoints;
import dev.millrace.delivery.checkpoint.DeliveryLag;
import dev.millrace.delivery.kinesis.StreamLogSource;
import dev.millrace.delivery.kinesis.StreamReference;
import dev.millrace.delivery.scheduling.LastError;
import dev.millrace.delivery.scheduling.Scheduler;
import dev.millrace.delivery.source.Source;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.DeliveryStreams;
import dev.millrace.firehose.sources.DirectPut;
import dev.millrace.store.ClusterQuery;
import dev.millrace.store.Logs;
import dev.millrace.store.NoSuchLogException;
import dev.millrace.store.Store;
import dev.millrace.store.StoreException;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.triggers.model.Triggers;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.firehose.model.DeliveryStreamType;

/**
 * Reports the status of every channel, Firehose stream and trigger. It changes nothing, and all its methods may block.
 */
public final class DeliveryMonitor {
    private final Store store;
    private final Catalog catalog;
    private final Checkpoints checkpoints;
    private final DeliveryActivities activities;
    private final Channels channels;
    private final DeliveryStreams firehoses;
    private final Triggers triggers;
    private final Scheduler scheduler;
    private final long startedMillis;
    private final ClusterQuery<Wanted, Seen> runtimeQuery;

    /** These three records are messages between nodes. */
    private record Wanted(
            List<Named> deliveries,
            @JsonProperty("withProducts") boolean withOutputs,
            long nowMillis) {}

    private record Named(UUID id, String job, long createdMillis) {}

    private record Seen(Map<UUID, RuntimeState> byId) {}

    /** The state of a delivery that exists only in the memory of the nodes that have run it. */
    public record RuntimeState(
            DeliveryReport report,
            @JsonProperty("trouble") @Nullable LastError lastError,
            long waitingSinceMillis) {
        RuntimeState plus(RuntimeState other) {
            // Only the node that now runs the job knows its last error and its backlog.
            return new RuntimeState(
                    report.plus(other.report),
                    lastError != null ? lastError : other.lastError,
                    Math.min(waitingSinceMillis, other.waitingSinceMillis));
        }
    }

    /** Queries of other nodes are answered on {@code threads}. */
    public DeliveryMonitor(
            Store store,
            Catalog catalog,
            Checkpoints checkpoints,
            DeliveryActivities activities,
            Channels channels,
            DeliveryStreams firehoses,
            Triggers triggers,
            Scheduler scheduler,
            Executor threads) {
        this.store = store;
        this.catalog = catalog;
        this.checkpoints = checkpoints;
        this.activities = activities;
        this.channels = channels;
        this.firehoses = firehoses;
        this.triggers = triggers;
        this.scheduler = scheduler;
        startedMillis = now();
        runtimeQuery = new ClusterQuery<>(
                store.cluster(), "delivery-activity", Wanted.class, Seen.class, this::localState, threads);
    }

    public List<DeliverySummary> all() {
        List<DeliverySummary> all = new ArrayList<>();
        channels.all().forEach(arn -> channels.find(arn).ifPresent(found -> all.add(DeliverySummary.of(found, now()))));
        firehoses.all().stream().flatMap(DeliverySummary::of).forEach(all::add);
        triggers.all()
                .forEach(arn -> triggers.find(arn).map(DeliverySummary::of).ifPresent(all::add));
        return all;
    }

    public List<String> jobsReading(StreamReference source) {
        return all().stream()
                .filter(delivery -> source.equals(delivery.source()))
                .map(DeliverySummary::job)
                .toList();
    }

    /** Returns the runtime state of each delivery, merged over all nodes. */
    public Map<UUID, RuntimeState> runtimeStates(List<DeliverySummary> wanted, boolean withOutputs) {
        Map<UUID, RuntimeState> all = new HashMap<>();
        runtimeQuery
                .askAll(new Wanted(wanted.stream().map(DeliveryMonitor::nameOf).toList(), withOutputs, now()))
                .forEach(node -> node.byId().forEach((id, runtime) -> all.merge(id, runtime, RuntimeState::plus)));
        wanted.forEach(
                delivery -> all.computeIfPresent(delivery.id(), (id, runtime) -> withSourceError(delivery, runtime)));
        return all;
    }

    /**
     * Returns a delivery's lag, or empty if it has not started or has failed for good. A Kafka source is not contacted:
     * only those of its records count that the delivery has seen, according to {@code runtime}.
     */
    public Optional<DeliveryLag> lagOf(DeliverySummary delivery, RuntimeState runtime) {
        DeliveryStream firehose = delivery.firehose();
        if (firehose != null && firehose.input().type() == DeliveryStreamType.MSK_AS_SOURCE) {
            return checkpoints
                    .lagOf(delivery.sourceKey(), delivery.id(), null)
                    .map(stored -> new DeliveryLag(
                            Math.min(stored.oldestMillis(), runtime.waitingSinceMillis()),
                            stored.expiredRecords(),
                            stored.buffers()));
        }
        try {
            return checkpoints.lagOf(delivery.sourceKey(), delivery.id(), sourceOf(delivery));
        } catch (NoSuchLogException beingMadeOrDeleted) {
            return Optional.empty();
        } catch (StoreException away) {
            return checkpoints.lagOf(delivery.sourceKey(), delivery.id(), null);
        }
    }

    public static long freshnessMillis(DeliveryLag lag, long nowMillis) {
        return Math.max(0, nowMillis - lag.oldestMillis());
    }

    public void sweep() {
        activities.sweep(() -> all().stream().map(DeliverySummary::id).collect(toSet()));
    }

    public RuntimeState localRuntimeState(DeliverySummary delivery) {
        return withSourceError(delivery, localState(nameOf(delivery), false, now()));
    }

    /**
     * Adds an error for a Firehose stream whose source was deleted. Such a stream attempts nothing, so none of its
     * steps fails.
     */
    private RuntimeState withSourceError(DeliverySummary delivery, RuntimeState runtime) {
        StreamReference source = delivery.source();
        if (delivery.firehose() == null
                || source == null
                || catalog.find(source.stream()).isPresent()) {
            return runtime;
        }
        long failedSteps = runtime.lastError() == null ? 0 : runtime.lastError().failedSteps();
        return new RuntimeState(
                runtime.report(),
                new LastError("Its source " + source.stream() + " was deleted", now(), true, failedSteps),
                runtime.waitingSinceMillis());
    }

    /** Returns null during an outage of the store, because each read would wait for a time-out. */
    private @Nullable Source sourceOf(DeliverySummary delivery) {
        Logs logs = store.logs();
        StreamReference source = delivery.source();
        if (store.cluster().outage().isPresent()) {
            return null;
        }
        return source == null
                ? new DirectPut(logs, checkpoints).sourceOf(requireNonNull(delivery.firehose()))
                : catalog.find(source.stream(), source.log())
                        .map(stream -> new StreamLogSource(logs, stream))
                        .orElse(null);
    }

    private Seen localState(Wanted wanted) {
        return new Seen(wanted.deliveries().stream()
                .collect(toMap(Named::id, named -> localState(named, wanted.withOutputs(), wanted.nowMillis()))));
    }

    private RuntimeState localState(Named delivery, boolean withOutputs, long nowMillis) {
        DeliveryActivity activity = activities.of(delivery.id());
        DeliveryReport report = activity.report(Math.max(startedMillis, delivery.createdMillis()), nowMillis);
        return new RuntimeState(
                withOutputs ? report : report.withoutOutputs(),
                scheduler.lastErrorOf(delivery.job()).orElse(null),
                store.cluster().runs(delivery.job()) ? activity.waitingSinceMillis() : Long.MAX_VALUE);
    }

    private static Named nameOf(DeliverySummary delivery) {
        return new Named(delivery.id(), delivery.job(), delivery.createdMillis());
    }

    private long now() {
        return store.clock().millis();
    }
}
