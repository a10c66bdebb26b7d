package dev.millrace.streams.activity;

/** The figures of a stream whose last five minutes are kept. */
public enum Series {
    WRITTEN_RECORDS,
    WRITTEN_BYTES,
    READ_BYTES,
    PUSHED_BYTES,
    WRITE_THROTTLES,
    READ_THROTTLES,
    /** The greatest age in a step, in milliseconds plus one, so that zero means no read. */
    ITERATOR_AGE;

    public static final int STEPS = 60;
    public static final int STEP_MILLIS = 5000;
    static final int STEPS_PER_MINUTE = 60_000 / STEP_MILLIS;

    long merge(long ours, long theirs) {
        return this == ITERATOR_AGE ? Math.max(ours, theirs) : ours + theirs;
    }
}
