package dev.millrace.streams.activity;

import dev.millrace.base.metrics.Metric;
import dev.millrace.base.metrics.Readings;
import dev.millrace.base.metrics.Window;
import java.util.HashSet;
import java.util.Set;

/** What this node has pushed to one fan-out consumer, and how far behind its subscriptions are. */
public final class ConsumerActivity {
    private static final Metric CALLS =
            new Metric("millrace_consumer_subscribe_calls_total", "SubscribeToShard calls, by their outcome.");
    private static final Metric EVENTS =
            new Metric("millrace_consumer_events_total", "Events pushed, heartbeats included.");
    private static final Metric RECORDS = new Metric("millrace_consumer_records_total", "Records pushed.");
    private static final Metric BYTES = new Metric("millrace_consumer_bytes_total", "Bytes pushed.");
    private static final Metric SUBSCRIPTIONS =
            new Metric("millrace_consumer_subscriptions", "Subscriptions that are open.");
    private static final Metric LAG =
            new Metric("millrace_consumer_lag_seconds", "How far the slowest open subscription is behind.");

    private final StreamActivity stream;

    // Guarded by this.
    private final Set<Subscribed> open = new HashSet<>();
    private final Window lastMinute = new Window(Series.STEPS_PER_MINUTE, Series.STEP_MILLIS);
    private long admitted;
    private long refused;
    private long events;
    private long records;
    private long bytes;

    /** An open subscription. */
    public interface Subscribed {
        /** Returns the subscription's lag. Thread-safe. */
        long lagMillis(long nowMillis);
    }

    ConsumerActivity(StreamActivity stream) {
        this.stream = stream;
    }

    public synchronized void opened(Subscribed subscription) {
        admitted++;
        open.add(subscription);
    }

    public synchronized void closed(Subscribed subscription) {
        open.remove(subscription);
    }

    /** Counts a refused subscription: the call came too soon, or the shard already had one. */
    public synchronized void refused() {
        refused++;
    }

    public void pushed(int shard, long count, long size, long nowMillis) {
        synchronized (this) {
            events++;
            records += count;
            bytes += size;
            lastMinute.add(count, nowMillis);
        }
        stream.pushed(shard, count, size, nowMillis);
    }

    synchronized StreamReport.Reader report(long nowMillis) {
        return new StreamReport.Reader(open.size(), lagMillis(nowMillis), lastMinute.sum(nowMillis));
    }

    synchronized void describe(Readings readings, long nowMillis) {
        readings.with("outcome", "success").counter(CALLS, (double) admitted);
        readings.with("outcome", "rate_exceeded").counter(CALLS, (double) refused);
        readings.counter(EVENTS, (double) events);
        readings.counter(RECORDS, (double) records);
        readings.counter(BYTES, (double) bytes);
        readings.gauge(SUBSCRIPTIONS, open.size());
        if (!open.isEmpty()) {
            readings.gauge(LAG, lagMillis(nowMillis) / 1000.0);
        }
    }

    private long lagMillis(long nowMillis) {
        return open.stream()
                .mapToLong(subscription -> subscription.lagMillis(nowMillis))
                .reduce(0, Math::max);
    }
}
