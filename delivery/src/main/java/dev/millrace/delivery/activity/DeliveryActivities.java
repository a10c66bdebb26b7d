package dev.millrace.delivery.activity;

import dev.millrace.base.metrics.Metric;
import dev.millrace.base.metrics.Readings;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;

/** This node's activity of each delivery, by the delivery's id. */
public final class DeliveryActivities {
    private static final Metric EXPIRED =
            new Metric("millrace_expired_records_total", "Records given up by all deliveries, deleted ones included.");

    private final LongAdder expired = new LongAdder();
    private final Map<UUID, DeliveryActivity> byId = new ConcurrentHashMap<>();
    private final int kilobyte;

    /** {@code kilobyte} is what a record's size is rounded by, for its price. */
    public DeliveryActivities(int kilobyte) {
        this.kilobyte = kilobyte;
    }

    public DeliveryActivity of(UUID delivery) {
        return byId.computeIfAbsent(delivery, first -> new DeliveryActivity(kilobyte, expired));
    }

    /** A delivery's own series end when it is deleted, which is just when its last records may expire. This one stays. */
    public void describe(Readings readings) {
        readings.counter(EXPIRED, expired.doubleValue());
    }

    /** Forgets the deliveries that no longer exist. */
    public void sweep(Supplier<Set<UUID>> existing) {
        // In this order, so that one which is made meanwhile is kept.
        Set<UUID> gone = new HashSet<>(byId.keySet());
        gone.removeAll(existing.get());
        byId.keySet().removeAll(gone);
    }
}
