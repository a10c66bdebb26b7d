package dev.millrace.streams.activity;

import dev.millrace.base.metrics.Metric;
import dev.millrace.base.metrics.Readings;
import dev.millrace.base.metrics.Window;
import java.util.stream.LongStream;

/** What one shard has stored, throttled and served on this node. Guarded by its {@link StreamActivity}. */
final class ShardActivity {
    private static final int STEPS = 6;
    private static final int STEP_MILLIS = 10_000;
    private static final Metric IN_RECORDS = new Metric("millrace_shard_incoming_records_total", "Records stored.");
    private static final Metric IN_BYTES = new Metric("millrace_shard_incoming_bytes_total", "Bytes stored.");
    private static final Metric OUT_RECORDS =
            new Metric("millrace_shard_outgoing_records_total", "Records polled or pushed.");
    private static final Metric OUT_BYTES =
            new Metric("millrace_shard_outgoing_bytes_total", "Bytes polled or pushed.");
    private static final Metric WRITE_THROTTLES =
            new Metric("millrace_shard_write_throttled_records_total", "Records refused for the write limit.");
    private static final Metric READ_THROTTLES =
            new Metric("millrace_shard_read_throttled_calls_total", "GetRecords calls refused for the read limit.");
    private static final Metric AGE = new Metric(
            "millrace_shard_iterator_age_seconds", "The greatest age of a poll's last record, in the last minute.");

    private final Tally records = new Tally();
    private final Tally bytes = new Tally();
    private final Tally throttled = new Tally();
    private final Tally readBytes = new Tally();
    private final Window age = new Window(STEPS, STEP_MILLIS);
    private long readRecords;
    private long throttledReads;

    private static final class Tally {
        final Window lastMinute = new Window(STEPS, STEP_MILLIS);
        long total;

        void add(long amount, long nowMillis) {
            total += amount;
            lastMinute.add(amount, nowMillis);
        }
    }

    void stored(int size, long nowMillis) {
        records.add(1, nowMillis);
        bytes.add(size, nowMillis);
    }

    void throttledWrite(long nowMillis) {
        throttled.add(1, nowMillis);
    }

    void throttledRead() {
        throttledReads++;
    }

    void gaveOut(long count, long size, long nowMillis) {
        readRecords += count;
        readBytes.add(size, nowMillis);
    }

    /** Records an iterator age, encoded as for {@link Series#ITERATOR_AGE}. */
    void polledAt(long agePlusOne, long nowMillis) {
        age.raise(agePlusOne, nowMillis);
    }

    ShardsReport.Shard report(int index, long nowMillis) {
        return new ShardsReport.Shard(
                index,
                records.lastMinute.sum(nowMillis),
                bytes.lastMinute.sum(nowMillis),
                throttled.lastMinute.sum(nowMillis),
                readBytes.lastMinute.sum(nowMillis));
    }

    /** Gives the metric that enhanced monitoring knows by this name. */
    void describe(String awsName, Readings readings, long nowMillis) {
        switch (awsName) {
            case "IncomingRecords" -> readings.counter(IN_RECORDS, (double) records.total);
            case "IncomingBytes" -> readings.counter(IN_BYTES, (double) bytes.total);
            case "OutgoingRecords" -> readings.counter(OUT_RECORDS, (double) readRecords);
            case "OutgoingBytes" -> readings.counter(OUT_BYTES, (double) readBytes.total);
            case "WriteProvisionedThroughputExceeded" -> readings.counter(WRITE_THROTTLES, (double) throttled.total);
            case "ReadProvisionedThroughputExceeded" -> readings.counter(READ_THROTTLES, (double) throttledReads);
            case "IteratorAgeMilliseconds" -> describeAge(AGE, age.last(STEPS, nowMillis), readings);
            default -> throw new IllegalArgumentException("No shard has the metric " + awsName);
        }
    }

    /** As on AWS, there is no age while nobody polls. */
    static void describeAge(Metric metric, LongStream steps, Readings readings) {
        steps.filter(agePlusOne -> agePlusOne > 0).max().ifPresent(most -> readings.gauge(metric, (most - 1) / 1000.0));
    }
}
