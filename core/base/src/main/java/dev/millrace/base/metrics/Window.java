package dev.millrace.base.metrics;

import java.util.List;
import java.util.stream.LongStream;

/** A sliding window with one value for each of the latest time steps. An idle step has zero. Not thread-safe. */
public final class Window {
    private final long[] byStep;
    private final long stepMillis;
    private long latest;

    // The latest step's slot and end are cached, which saves two divisions for each record of a put.
    private int slot;
    private long endMillis = Long.MIN_VALUE;

    public Window(int steps, long stepMillis) {
        this.byStep = new long[steps];
        this.stepMillis = stepMillis;
    }

    public void add(long amount, long nowMillis) {
        byStep[slotAt(nowMillis)] += amount;
    }

    /** Keeps the greatest value of the step. */
    public void raise(long value, long nowMillis) {
        int at = slotAt(nowMillis);
        byStep[at] = Math.max(byStep[at], value);
    }

    public long sum(long nowMillis) {
        return last(byStep.length, nowMillis).sum();
    }

    public List<Long> history(long nowMillis) {
        return last(byStep.length, nowMillis).boxed().toList();
    }

    /** Returns the values of the last {@code steps} steps, oldest first. The last value is that of the current step. */
    public LongStream last(int steps, long nowMillis) {
        long present = nowMillis / stepMillis;
        return LongStream.rangeClosed(present - steps + 1, present)
                .map(step -> step <= latest && step > latest - byStep.length ? byStep[slotOf(step)] : 0);
    }

    /** Threads read the clock before they get the lock, so a time in the past counts for the latest step. */
    private int slotAt(long nowMillis) {
        if (nowMillis >= endMillis) {
            long present = nowMillis / stepMillis;
            for (latest = Math.max(latest, present - byStep.length); latest < present; ) {
                byStep[slotOf(++latest)] = 0;
            }
            slot = slotOf(latest);
            endMillis = (latest + 1) * stepMillis;
        }
        return slot;
    }

    private int slotOf(long step) {
        return Math.floorMod(step, byStep.length);
    }
}
