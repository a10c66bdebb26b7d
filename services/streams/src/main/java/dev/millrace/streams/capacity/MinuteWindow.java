package dev.millrace.streams.capacity;

import dev.millrace.streams.limits.StreamThrottle;

/** The bytes and records of the last minute, in steps of ten seconds. Not thread-safe. */
final class MinuteWindow {
    static final int SECONDS = 60;

    private static final int STEPS = 6;
    private static final int STEP_MILLIS = SECONDS * 1000 / STEPS;

    private final long[] bytesByStep = new long[STEPS];
    private final long[] recordsByStep = new long[STEPS];
    private long step;
    private long bytes;
    private long records;

    void add(long addedBytes, long addedRecords, long nowMillis) {
        long present = nowMillis / STEP_MILLIS;
        for (step = Math.max(step, present - STEPS); step < present; ) {
            int oldest = (int) (++step % STEPS);
            bytes -= bytesByStep[oldest];
            records -= recordsByStep[oldest];
            bytesByStep[oldest] = 0;
            recordsByStep[oldest] = 0;
        }
        bytesByStep[(int) (step % STEPS)] += addedBytes;
        recordsByStep[(int) (step % STEPS)] += addedRecords;
        bytes += addedBytes;
        records += addedRecords;
    }

    boolean averagesOver(long bytesPerSecond, long recordsPerSecond) {
        return bytes > bytesPerSecond * SECONDS || records > recordsPerSecond * SECONDS;
    }

    /** Returns how many shards twice this traffic would fill. */
    int shardsForTwice() {
        double shardSeconds = Math.max(
                (double) bytes / StreamThrottle.WRITE_BYTES_PER_SECOND,
                (double) records / StreamThrottle.WRITE_RECORDS_PER_SECOND);
        return (int) Math.ceil(2 * shardSeconds / SECONDS);
    }
}
