package dev.millrace.streams.activity;

import dev.millrace.base.metrics.Metric;
import dev.millrace.base.metrics.Readings;
import dev.millrace.base.metrics.Volume;
import dev.millrace.base.metrics.Window;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.catalog.StreamConsumer;
import dev.millrace.streams.naming.ConsumerArn;
import dev.millrace.streams.sharding.StreamShard;
import java.time.Duration;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The traffic of one stream on this node. A call takes its lock once, however many records it has. */
public final class StreamActivity {
    /** AWS charges more to read records of this age. */
    public static final Duration OLD = Duration.ofDays(7);

    private static final Metric AGE = new Metric(
            "millrace_stream_iterator_age_seconds", "The greatest age of a poll's last record, in the last minute.");
    private static final Metric SHARDS = new Metric("millrace_stream_open_shards", "Shards that take records.");

    private final long sinceMillis;
    private final Calls putRecord = new Calls();
    private final Calls putRecords = new Calls();
    private final Calls getRecords = new Calls();
    private final Map<ConsumerArn, ConsumerActivity> consumers = new ConcurrentHashMap<>();

    // Guarded by this.
    private final Map<Series, Window> history = new EnumMap<>(Series.class);
    private final Map<Integer, ShardActivity> shards = new HashMap<>();
    private final HotKeys keys = new HotKeys();
    private final Volume.Counter written;
    private final WritePeak.Meter peak = new WritePeak.Meter();
    private long oldPolledBytes;
    private long pushedBytes;

    StreamActivity(long sinceMillis, int kilobyte) {
        this.sinceMillis = sinceMillis;
        this.written = new Volume.Counter(kilobyte);
    }

    public synchronized void wrote(DataStream stream, List<? extends Written> records, boolean batch, long nowMillis) {
        int capacity = HotKeys.capacityFor(stream.shards().open().size());
        long stored = 0;
        long bytes = 0;
        long throttled = 0;
        keys.moveTo(nowMillis);
        for (Written record : records) {
            Written.Fate fate = record.fate();
            if (fate == Written.Fate.STORED) {
                stored++;
                bytes += record.size();
                written.add(record.size());
                shard(record.shardIndex()).stored(record.size(), nowMillis);
            } else if (fate == Written.Fate.THROTTLED) {
                throttled++;
                shard(record.shardIndex()).throttledWrite(nowMillis);
            }
            if (fate != Written.Fate.FAILED && record.key().length > 0) {
                keys.add(record.key(), record.size(), record.shardIndex(), fate == Written.Fate.THROTTLED, capacity);
            }
        }
        Calls calls = batch ? putRecords : putRecord;
        calls.successes.add(Math.min(1, stored));
        calls.records.add(stored);
        calls.bytes.add(bytes);
        peak.add(stored, bytes, nowMillis);
        series(Series.WRITTEN_RECORDS).add(stored, nowMillis);
        series(Series.WRITTEN_BYTES).add(bytes, nowMillis);
        // The error of a PutRecord is the error of its call, which ended() counts.
        if (batch) {
            calls.throttled.add(throttled);
            calls.failed.add(records.size() - stored - throttled);
            series(Series.WRITE_THROTTLES).add(throttled, nowMillis);
        }
    }

    /** Counts a page of GetRecords. {@code oldBytes} are those of its records that were {@link #OLD}. */
    public synchronized void polled(
            int shard, long records, long bytes, long oldBytes, long ageMillis, long nowMillis) {
        getRecords.successes.increment();
        oldPolledBytes += oldBytes;
        series(Series.ITERATOR_AGE).raise(ageMillis + 1, nowMillis);
        shard(shard).polledAt(ageMillis + 1, nowMillis);
        readInside(shard, records, bytes, nowMillis);
    }

    /** Counts what a trigger or a Firehose stream has read, which on AWS would have called GetRecords. */
    public synchronized void readInside(int shard, long records, long bytes, long nowMillis) {
        getRecords.records.add(records);
        getRecords.bytes.add(bytes);
        series(Series.READ_BYTES).add(bytes, nowMillis);
        shard(shard).gaveOut(records, bytes, nowMillis);
    }

    /** Counts a throttled poll for its shard. The stream's total is counted when the call ends. */
    public synchronized void throttledRead(int shard) {
        shard(shard).throttledRead();
    }

    public ConsumerActivity of(ConsumerArn consumer) {
        return consumers.computeIfAbsent(consumer, first -> new ConsumerActivity(this));
    }

    synchronized void pushed(int shard, long records, long bytes, long nowMillis) {
        pushedBytes += bytes;
        series(Series.PUSHED_BYTES).add(bytes, nowMillis);
        shard(shard).gaveOut(records, bytes, nowMillis);
    }

    /** Counts a call of PutRecord, PutRecords or GetRecords, even one that a limit or a fault rule refused. */
    void ended(String operation, long begunNanos, Written.@Nullable Fate refusal, long nowMillis) {
        Calls calls = switch (operation) {
            case "PutRecord" -> putRecord;
            case "PutRecords" -> putRecords;
            default -> getRecords;
        };
        calls.timing.addSince(begunNanos);
        if (refusal == Written.Fate.THROTTLED) {
            calls.throttled.increment();
            synchronized (this) {
                series(calls == getRecords ? Series.READ_THROTTLES : Series.WRITE_THROTTLES)
                        .add(1, nowMillis);
            }
        } else if (refusal == Written.Fate.FAILED && calls == putRecord) {
            calls.failed.increment();
        }
    }

    synchronized void forgetWhatIsGone(DataStream stream, long nowMillis) {
        keys.moveTo(nowMillis);
        shards.keySet().removeIf(index -> stream.shards().find(index).isEmpty());
        consumers
                .keySet()
                .removeIf(consumer -> stream.consumers().find(consumer).isEmpty());
    }

    StreamReport report(DataStream stream, long nowMillis) {
        Map<String, StreamReport.Reader> readers = new HashMap<>();
        stream.consumers()
                .all()
                .forEach(consumer -> readers.put(
                        consumer.name(), of(consumer.arnIn(stream.arn())).report(nowMillis)));
        double perSecond = Volume.perSecondSince(sinceMillis, nowMillis);
        synchronized (this) {
            Map<Series, List<Long>> steps = new EnumMap<>(Series.class);
            history.forEach((series, window) -> {
                if (window.sum(nowMillis) > 0) {
                    steps.put(series, window.history(nowMillis));
                }
            });
            return new StreamReport(
                    steps,
                    readers,
                    new StreamReport.Usage(
                            sinceMillis,
                            written.total().times(perSecond),
                            getRecords.bytes.sum() * perSecond,
                            oldPolledBytes * perSecond,
                            pushedBytes * perSecond));
        }
    }

    synchronized WritePeak peak() {
        return peak.peak();
    }

    /** Puts wait only while the counts are copied. */
    ShardsReport reportShards(long nowMillis) {
        List<ShardsReport.Shard> traffic;
        List<ShardsReport.Key> counted;
        synchronized (this) {
            traffic = shards.entrySet().stream()
                    .map(shard -> shard.getValue().report(shard.getKey(), nowMillis))
                    .filter(shard -> shard.records() + shard.throttled() + shard.readBytes() > 0)
                    .toList();
            counted = keys.counts(nowMillis);
        }
        return new ShardsReport(traffic, ShardsReport.hottest(counted.stream()));
    }

    void describe(DataStream stream, Readings readings, long nowMillis) {
        putRecord.describePuts(readings, "PutRecord");
        putRecords.describePuts(readings, "PutRecords");
        getRecords.describePolls(readings);
        readings.gauge(SHARDS, stream.shards().open().size());
        synchronized (this) {
            ShardActivity.describeAge(
                    AGE, series(Series.ITERATOR_AGE).last(Series.STEPS_PER_MINUTE, nowMillis), readings);
        }
        for (StreamConsumer consumer : stream.consumers().all()) {
            of(consumer.arnIn(stream.arn())).describe(readings.with("consumer", consumer.name()), nowMillis);
        }
        if (!stream.settings().shardMetrics().isEmpty()) {
            stream.shards()
                    .all()
                    .forEach(shard -> describe(shard, stream.settings().shardMetrics(), readings, nowMillis));
        }
    }

    /** The lock is taken for one shard at a time, so that puts do not wait for a whole scrape. */
    private synchronized void describe(StreamShard shard, List<String> names, Readings readings, long nowMillis) {
        if (!shard.closed() || shards.containsKey(shard.index())) {
            Readings labelled = readings.with("shard", shard.id());
            names.forEach(name -> shard(shard.index()).describe(name, labelled, nowMillis));
        }
    }

    private ShardActivity shard(int index) {
        return shards.computeIfAbsent(index, first -> new ShardActivity());
    }

    private Window series(Series series) {
        return history.computeIfAbsent(series, first -> new Window(Series.STEPS, Series.STEP_MILLIS));
    }
}
