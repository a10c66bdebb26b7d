package dev.millrace.streams.activity;

import dev.millrace.base.metrics.Metric;
import dev.millrace.base.metrics.Readings;
import dev.millrace.base.metrics.Timing;
import java.util.concurrent.atomic.LongAdder;

/** The totals of one operation on one stream. Thread-safe. */
final class Calls {
    private static final Metric TIME =
            new Metric("millrace_stream_call_seconds", "Calls, and the time until their replies were ready.");
    private static final Metric SUCCESSES = new Metric(
            "millrace_stream_successful_calls_total", "Reads that were served, and puts that stored a record.");
    private static final Metric IN_RECORDS = new Metric("millrace_stream_incoming_records_total", "Records stored.");
    private static final Metric IN_BYTES =
            new Metric("millrace_stream_incoming_bytes_total", "Bytes of keys and data stored.");
    private static final Metric WRITE_THROTTLES =
            new Metric("millrace_stream_write_throttled_records_total", "Records refused for the write limit.");
    private static final Metric FAILURES =
            new Metric("millrace_stream_write_failed_records_total", "Records that met an internal failure.");
    private static final Metric OUT_RECORDS = new Metric("millrace_stream_outgoing_records_total", "Records polled.");
    private static final Metric OUT_BYTES =
            new Metric("millrace_stream_outgoing_bytes_total", "Bytes of keys and data polled.");
    private static final Metric READ_THROTTLES =
            new Metric("millrace_stream_read_throttled_calls_total", "GetRecords calls refused for the read limit.");

    final Timing timing = new Timing();
    final LongAdder successes = new LongAdder();
    final LongAdder records = new LongAdder();
    final LongAdder bytes = new LongAdder();
    final LongAdder throttled = new LongAdder();
    final LongAdder failed = new LongAdder();

    void describePuts(Readings stream, String operation) {
        Readings readings = describe(stream, operation);
        readings.counter(IN_RECORDS, records.doubleValue());
        readings.counter(IN_BYTES, bytes.doubleValue());
        readings.counter(WRITE_THROTTLES, throttled.doubleValue());
        readings.counter(FAILURES, failed.doubleValue());
    }

    void describePolls(Readings stream) {
        describe(stream, "GetRecords");
        stream.counter(OUT_RECORDS, records.doubleValue());
        stream.counter(OUT_BYTES, bytes.doubleValue());
        stream.counter(READ_THROTTLES, throttled.doubleValue());
    }

    private Readings describe(Readings stream, String operation) {
        Readings readings = stream.with("operation", operation);
        readings.timer(TIME, timing);
        readings.counter(SUCCESSES, successes.doubleValue());
        return readings;
    }
}
