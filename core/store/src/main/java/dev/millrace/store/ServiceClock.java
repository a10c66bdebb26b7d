package dev.millrace.store;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Optional;

/**
 * Service time: real time plus an offset that is kept in {@link State}, so that every node and every restart agrees on
 * it. Retention, limits and expiry follow this clock; network time-outs do not.
 */
public final class ServiceClock implements InstantSource {
    /** Sequence numbers have 36 bits for the second, which last until the year 4147. */
    public static final Duration MAX_OFFSET = Duration.ofDays(1000 * 365);

    private static final String KEY = "server/clock";
    private static final ValueFormat<Offset> FORMAT = new ValueFormat<>(Offset.class, 1);

    private final InstantSource realClock;
    private final State state;
    private volatile long offsetMillis;

    private record Offset(long millis) {}

    public ServiceClock(InstantSource realClock, State state) {
        this.realClock = realClock;
        this.state = state;
        state.watch(KEY, key -> refresh());
        refresh();
    }

    @Override
    public long millis() {
        return realClock.millis() + offsetMillis;
    }

    @Override
    public Instant instant() {
        return Instant.ofEpochMilli(millis());
    }

    /**
     * Moves the clock forward for good.
     *
     * @throws IllegalArgumentException if the step is negative, or takes the offset past {@link #MAX_OFFSET}
     */
    public void advance(Duration step) {
        state.update(transaction -> {
            Duration offset = Duration.ofMillis(millisIn(state.read(KEY, transaction)));
            if (step.isNegative() || step.compareTo(MAX_OFFSET.minus(offset)) > 0) {
                throw new IllegalArgumentException("The clock moves only forward, by at most 1,000 years in all");
            }
            transaction.put(KEY, FORMAT.encode(new Offset(offset.plus(step).toMillis())));
        });
    }

    private synchronized void refresh() {
        offsetMillis = millisIn(state.get(KEY));
    }

    private static long millisIn(Optional<Item> stored) {
        return stored.map(item -> FORMAT.decode(item).millis()).orElse(0L);
    }
}
