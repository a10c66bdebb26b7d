package dev.millrace.store;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.atomic.AtomicLong;

/** A clock that moves only when told to. It starts at the present, so that other servers accept its timestamps. */
public final class ManualClock implements InstantSource {
    private final AtomicLong millis;

    public ManualClock() {
        this(Instant.now());
    }

    public ManualClock(Instant start) {
        millis = new AtomicLong(start.toEpochMilli());
    }

    public void advance(Duration step) {
        millis.addAndGet(step.toMillis());
    }

    public void rewind(Duration step) {
        advance(step.negated());
    }

    @Override
    public Instant instant() {
        return Instant.ofEpochMilli(millis.get());
    }
}
