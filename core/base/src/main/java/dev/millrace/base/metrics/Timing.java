package dev.millrace.base.metrics;

import java.util.concurrent.atomic.LongAdder;

/** Counts how often something was done, and the total real time that it took. Thread-safe. */
public final class Timing {
    private final LongAdder count = new LongAdder();
    private final LongAdder nanos = new LongAdder();

    /** Counts something that ends now, and began at a {@link System#nanoTime}. */
    public void addSince(long begunNanos) {
        nanos.add(System.nanoTime() - begunNanos);
        count.increment();
    }

    public long count() {
        return count.sum();
    }

    public double seconds() {
        return nanos.sum() / 1e9;
    }
}
