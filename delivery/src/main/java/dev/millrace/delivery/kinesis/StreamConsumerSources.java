package dev.millrace.delivery.kinesis;

import static dev.millrace.delivery.kinesis.KinesisRecords.userRecordsOf;

import dev.millrace.access.Actor;
import dev.millrace.access.keys.EncryptingStore;
import dev.millrace.delivery.consumer.ConsumerSource;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.store.Logs;
import dev.millrace.store.ReadResult;
import dev.millrace.store.RecordSink;
import dev.millrace.streams.activity.StreamActivities;
import dev.millrace.streams.aggregation.Aggregate;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.limits.Limits;
import dev.millrace.streams.limits.StreamThrottle;
import dev.millrace.streams.limits.Throttles;
import dev.millrace.streams.limits.TokenBucket;
import dev.millrace.streams.naming.ConsumerArn;
import dev.millrace.streams.sharding.StreamShard;
import dev.millrace.wire.Permission;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Opens Kinesis streams for consumer loops. A loop is limited and metered like any other reader: as a poller, or as a
 * registered fan-out consumer. As on AWS, only fan-out unpacks the KPL's aggregates.
 */
public record StreamConsumerSources(
        EncryptingStore store, Catalog catalog, Throttles throttles, StreamActivities activities, Limits limits) {
    /** Opens a stream as {@code reader}. Without a {@code consumer} it polls. */
    public ConsumerSource open(StreamReference source, @Nullable ConsumerArn consumer, Actor reader) {
        return new Subscription(source, consumer, reader);
    }

    public static Permission permissionToRead(StreamReference source, @Nullable ConsumerArn consumer) {
        return consumer == null
                ? Permission.on("kinesis:GetRecords", source.stream().arn())
                : Permission.on("kinesis:SubscribeToShard", consumer.arn());
    }

    private final class Subscription implements ConsumerSource {
        private final StreamReference source;
        private final @Nullable ConsumerArn consumer;
        private final Actor reader;
        private final Logs logs;
        private final ReadLimitCharger polls = new ReadLimitCharger(throttles);
        // Guarded by this.
        private final Map<Integer, TokenBucket> fanOutLimits = new HashMap<>();

        Subscription(StreamReference source, @Nullable ConsumerArn consumer, Actor reader) {
            this.source = source;
            this.consumer = consumer;
            this.reader = reader;
            this.logs = store.logsReadBy(reader);
        }

        @Override
        public Snapshot snapshot() {
            return new StreamSnapshot(
                    catalog.find(source.stream(), source.log()).orElseThrow(CancellationException::new));
        }

        @Override
        public synchronized void tick() {
            long now = store.clock().millis();
            fanOutLimits.values().removeIf(bucket -> bucket.isFull(now));
            if (limits.enforced() && consumer == null) {
                catalog.find(source.stream(), source.log()).ifPresent(stream -> polls.pollIfDue(stream, now));
            }
        }

        /** Charges a shard's fan-out limit, and returns whether any of it is left. */
        private synchronized boolean chargeFanOut(int shard, long bytes, long nowMillis) {
            TokenBucket bucket =
                    fanOutLimits.computeIfAbsent(shard, index -> new TokenBucket(StreamThrottle.READ_BYTES_PER_SECOND));
            bucket.take(bytes);
            return bucket.isPositive(nowMillis);
        }

        private final class StreamSnapshot extends StreamLogSource implements Snapshot {
            private final DataStream stream;

            StreamSnapshot(DataStream stream) {
                super(logs, stream);
                this.stream = stream;
            }

            @Override
            public void requireAccess() {
                reader.require(permissionToRead(source, consumer));
            }

            /** Other workers of the shard read the same records, so this lets the store cache them. */
            @Override
            public ReadResult read(int shard, long position, RecordSink sink) {
                return logs.read(stream.log(), shard, position, Long.MIN_VALUE, sink);
            }

            @Override
            public long allowance(int shard) {
                long now = store.clock().millis();
                if (!limits.enforced()) {
                    return Long.MAX_VALUE;
                }
                if (consumer != null) {
                    return chargeFanOut(shard, 0, now) ? StreamThrottle.READ_BYTES_PER_SECOND : 0;
                }
                polls.pollIfDue(stream, now);
                return polls.allowance(stream, find(shard), now);
            }

            @Override
            public void noteTaken(int shard, long records, long bytes) {
                long now = store.clock().millis();
                if (consumer == null) {
                    polls.charge(stream, find(shard), bytes, now);
                    activities.of(stream).readInside(shard, records, bytes, now);
                } else {
                    chargeFanOut(shard, bytes, now);
                    activities.of(stream).of(consumer).pushed(shard, records, bytes, now);
                }
            }

            @Override
            public CompletableFuture<Void> awaitChange() {
                return catalog.changeAfter(stream);
            }

            @Override
            public void unpack(SourceRecord record, Consumer<SourceRecord> visitor) {
                Aggregate aggregate = consumer == null ? null : Aggregate.parse(record.data());
                if (aggregate == null) {
                    visitor.accept(record);
                } else if (stream.settings().placesRecords()) {
                    aggregate.forEach(userRecordsOf(record, visitor));
                } else {
                    // After a reshard, the KPL resends the user records that it packed for the wrong shard.
                    aggregate.forEachIn(find(record.shard().index()).range(), userRecordsOf(record, visitor));
                }
            }

            private StreamShard find(int shard) {
                return stream.shards().find(shard).orElseThrow();
            }
        }
    }
}
