package dev.millrace.delivery.activity;

import dev.millrace.base.metrics.Amount;
import dev.millrace.base.metrics.Metric;
import dev.millrace.base.metrics.Readings;
import dev.millrace.base.metrics.Timing;
import java.util.concurrent.atomic.LongAdder;

/** The work of a Firehose stream's processors, every attempt included. Any thread may use it. */
public final class ProcessingActivity {
    private static final Metric CALLS =
            new Metric("millrace_firehose_function_seconds", "Calls of the function, and their time.");
    private static final Metric FAILURES =
            new Metric("millrace_firehose_function_failures_total", "Calls of the function that failed as a whole.");
    private static final Metric RECORDS =
            new Metric("millrace_firehose_processed_records_total", "Records that came through the processors.");
    private static final Metric BYTES =
            new Metric("millrace_firehose_processed_bytes_total", "Bytes that came through the processors.");
    private static final Metric JQ =
            new Metric("millrace_firehose_jq_seconds", "Runs of the jq query, and their time.");

    private final Timing function = new Timing();
    private final Timing jq = new Timing();
    private final LongAdder failures = new LongAdder();
    private final LongAdder records = new LongAdder();
    private final LongAdder bytes = new LongAdder();

    public Timing function() {
        return function;
    }

    public Timing jq() {
        return jq;
    }

    public void functionFailed() {
        failures.increment();
    }

    public void passed(Amount amount) {
        records.add(amount.records());
        bytes.add(amount.bytes());
    }

    public void describe(Readings readings) {
        readings.timer(CALLS, function);
        readings.counter(FAILURES, failures.doubleValue());
        readings.counter(RECORDS, records.doubleValue());
        readings.counter(BYTES, bytes.doubleValue());
        readings.timer(JQ, jq);
    }
}
