package dev.millrace.delivery.activity;

import dev.millrace.base.metrics.Metric;
import dev.millrace.base.metrics.Readings;
import dev.millrace.base.metrics.Timing;
import dev.millrace.base.metrics.Volume;

/** The calls of one of Firehose's two put operations, for one stream. Any thread may use it. */
public final class PutActivity {
    private static final Metric TIME =
            new Metric("millrace_firehose_call_seconds", "Puts, and the time until their replies were ready.");
    private static final Metric RECORDS =
            new Metric("millrace_firehose_incoming_records_total", "Records stored by puts.");
    private static final Metric BYTES = new Metric("millrace_firehose_incoming_bytes_total", "Bytes stored by puts.");
    private static final Metric THROTTLED =
            new Metric("millrace_firehose_throttled_records_total", "Records refused for a limit.");

    private final Timing timing = new Timing();
    private Volume stored = Volume.NONE;
    private long throttled;

    public Timing timing() {
        return timing;
    }

    public synchronized void stored(Volume more) {
        stored = stored.plus(more);
    }

    public synchronized void throttled(int records) {
        throttled += records;
    }

    synchronized Volume total() {
        return stored;
    }

    synchronized void describe(Readings readings) {
        readings.timer(TIME, timing);
        readings.counter(RECORDS, stored.records());
        readings.counter(BYTES, stored.bytes());
        readings.counter(THROTTLED, (double) throttled);
    }
}
