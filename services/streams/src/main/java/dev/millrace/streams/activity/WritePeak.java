package dev.millrace.streams.activity;

/**
 * The most records and the most bytes that a stream has stored in one minute, as rates for a second. Producers' retries
 * spread a shorter burst. Nodes send it to each other as JSON.
 */
public record WritePeak(double records, double bytes) {
    public static final WritePeak NONE = new WritePeak(0, 0);

    private static final int SECONDS = 60;

    /** Measures the peak. Guarded by its {@link StreamActivity}. */
    static final class Meter {
        private long minute;
        private long records;
        private long bytes;
        private long mostRecords;
        private long mostBytes;

        void add(long newRecords, long newBytes, long nowMillis) {
            long present = nowMillis / (SECONDS * 1000L);
            if (present > minute) {
                minute = present;
                records = 0;
                bytes = 0;
            }
            records += newRecords;
            bytes += newBytes;
            mostRecords = Math.max(mostRecords, records);
            mostBytes = Math.max(mostBytes, bytes);
        }

        WritePeak peak() {
            return new WritePeak((double) mostRecords / SECONDS, (double) mostBytes / SECONDS);
        }
    }

    /** Two nodes may have had their peaks at different times, so the sum is an upper bound. */
    WritePeak plus(WritePeak other) {
        return new WritePeak(records + other.records, bytes + other.bytes);
    }
}
