package dev.millrace.firehose.sources;

import dev.millrace.delivery.scheduling.SourceException;
import dev.millrace.delivery.source.ShardSnapshot;
import dev.millrace.delivery.source.Source;
import dev.millrace.store.DamagedDataException;
import dev.millrace.store.Extent;
import dev.millrace.store.Logs;
import dev.millrace.store.ReadResult;
import dev.millrace.store.RecordSink;
import dev.millrace.store.ServiceClock;
import java.nio.ByteBuffer;
import java.time.InstantSource;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** A Kafka topic as a source: a partition is a shard, an offset a position, and a record's timestamp its arrival. */
record TopicLogSource(TopicReader reader, String id, ShardSnapshot shards, InstantSource clock) implements Source {
    private static final int MAX_RECORD_BYTES = 10 << 20;

    @Override
    public void requireSameId() {
        if (!reader.describe().id().equals(id)) {
            throw new SourceException("The topic was deleted and made anew while it was being read");
        }
    }

    /** Kafka lets records expire by itself. */
    @Override
    public long horizon(long nowMillis) {
        return Long.MIN_VALUE;
    }

    @Override
    public Map<Integer, Long> ends(Collection<Integer> partitions) {
        return reader.ends(partitions);
    }

    /** A topic that was truncated can end before a position. That must not count as the end, so that a read reports it. */
    @Override
    public boolean isAtEnd(long position, long end) {
        return position == end;
    }

    /**
     * Offsets that Kafka has deleted are measured as records, so the batch finds them missing and counts them as expired.
     * A producer sets the timestamps, and one in the future must not keep a buffer waiting.
     */
    @Override
    public Extent measure(int shard, long position, long beforeMillis, long maxBytes) {
        long bytes = 0;
        long count = 0;
        boolean begun = false;
        long firstMillis = Long.MAX_VALUE;
        for (long next = position; ; ) {
            TopicReader.Fetched fetched = reader.fetch(shard, next);
            if (fetched.deleted()) {
                bytes++;
                count += fetched.next() - next;
                firstMillis = Math.min(firstMillis, clock.millis());
            }
            for (ConsumerRecord<byte[], byte[]> record : fetched.records()) {
                if (bytes >= maxBytes || arrivalOf(record) >= beforeMillis) {
                    Extent.Bound bound = bytes >= maxBytes ? Extent.Bound.BYTES : Extent.Bound.TIME;
                    return new Extent(record.offset(), bytes, count, firstMillis, bound);
                }
                if (record.value() != null) {
                    bytes += Math.max(1, record.value().length);
                    firstMillis = begun ? firstMillis : Math.min(arrivalOf(record), clock.millis());
                    begun = true;
                    count++;
                }
            }
            next = fetched.next();
            if (fetched.atEnd()) {
                return new Extent(next, bytes, count, firstMillis, Extent.Bound.LAST_RECORD);
            }
        }
    }

    /** Only values are delivered, so a record without one is skipped. */
    @Override
    public ReadResult read(int shard, long position, RecordSink sink) {
        TopicReader.Fetched fetched = reader.fetch(shard, position);
        for (ConsumerRecord<byte[], byte[]> record : fetched.records()) {
            byte[] value = record.value();
            if (value == null) {
                continue;
            }
            if (value.length > MAX_RECORD_BYTES) {
                throw new DamagedDataException(
                        "The record at offset " + record.offset() + " of partition " + shard + " is larger than 10 MiB",
                        record.offset() + 1);
            }
            ByteBuffer noKey = ByteBuffer.allocate(0);
            if (!sink.offer(record.offset(), arrivalOf(record), Logs.NO_DATA_KEY, noKey, ByteBuffer.wrap(value))) {
                return new ReadResult(record.offset(), ReadResult.Stop.MORE);
            }
        }
        return new ReadResult(fetched.next(), fetched.atEnd() ? ReadResult.Stop.CAUGHT_UP : ReadResult.Stop.MORE);
    }

    /** Polls an idle topic once a second. */
    @Override
    public CompletableFuture<Void> awaitRecords(int shard, long position) {
        return CompletableFuture.runAsync(
                () -> {}, CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS, Runnable::run));
    }

    /** Clamps the timestamp to the years that object names and sequence numbers can represent. */
    private static long arrivalOf(ConsumerRecord<byte[], byte[]> record) {
        return Math.max(0, Math.min(record.timestamp(), ServiceClock.MAX_OFFSET.toMillis()));
    }
}
