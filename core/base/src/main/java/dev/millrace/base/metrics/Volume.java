package dev.millrace.base.metrics;

/**
 * An amount of records, in each of the ways that AWS bills for them. It is a total or a rate.
 *
 * @param onDemandBytes with each record rounded up to 1 KB
 * @param putUnits with each record rounded up to units of 25 KB
 * @param firehoseBytes with each record rounded up to 5 KB
 */
public record Volume(double records, double bytes, double onDemandBytes, double putUnits, double firehoseBytes) {
    public static final Volume NONE = new Volume(0, 0, 0, 0, 0);
    public static final int KILOBYTES_PER_PUT_UNIT = 25;
    private static final int KILOBYTES_PER_FIREHOSE_STEP = 5;

    /** Adds up records. Not thread-safe. */
    public static final class Counter {
        private final int kilobyte;
        private long records;
        private long bytes;
        private long kilobytes;
        private long putUnits;
        private long firehoseSteps;

        /** {@code kilobyte} comes from the table of rates, and is 1,000 or 1,024. */
        public Counter(int kilobyte) {
            this.kilobyte = kilobyte;
        }

        public Counter add(int size) {
            int whole = stepsFor(Math.max(1, size), kilobyte);
            records++;
            bytes += size;
            kilobytes += whole;
            putUnits += stepsFor(whole, KILOBYTES_PER_PUT_UNIT);
            firehoseSteps += stepsFor(whole, KILOBYTES_PER_FIREHOSE_STEP);
            return this;
        }

        public Volume total() {
            return new Volume(
                    (double) records,
                    (double) bytes,
                    (double) kilobytes * kilobyte,
                    (double) putUnits,
                    (double) firehoseSteps * KILOBYTES_PER_FIREHOSE_STEP * kilobyte);
        }

        private static int stepsFor(int amount, int step) {
            return (amount + step - 1) / step;
        }
    }

    /**
     * Returns the factor that turns a total since {@code sinceMillis} into a rate per second. If no time has passed,
     * the factor is 0.
     */
    public static double perSecondSince(long sinceMillis, long nowMillis) {
        return nowMillis > sinceMillis ? 1000.0 / (nowMillis - sinceMillis) : 0;
    }

    public Volume plus(Volume other) {
        return new Volume(
                records + other.records,
                bytes + other.bytes,
                onDemandBytes + other.onDemandBytes,
                putUnits + other.putUnits,
                firehoseBytes + other.firehoseBytes);
    }

    public Volume times(double factor) {
        return new Volume(
                records * factor, bytes * factor, onDemandBytes * factor, putUnits * factor, firehoseBytes * factor);
    }
}
