package dev.millrace.streams.writing;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.millrace.access.keys.EncryptingStore;
import dev.millrace.access.keys.MasterKey;
import dev.millrace.store.Entry;
import dev.millrace.store.Receipt;
import dev.millrace.streams.capacity.Meters;
import dev.millrace.streams.capacity.TrafficMeter;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.catalog.PerStream;
import dev.millrace.streams.faults.Faults;
import dev.millrace.streams.limits.StreamThrottle;
import dev.millrace.streams.limits.Throttles;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.sharding.StreamShard;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Appends validated records to the log. It chooses their shards, applies the limits, and moves records to the child
 * shards if a reshard closes their shard meanwhile.
 */
public final class Appender {
    private static final int RESHARD_WAIT_SECONDS = 5;

    private final Catalog catalog;
    private final EncryptingStore encryptingStore;
    private final Throttles throttles;
    private final Meters meters;
    private final InstantSource clock;
    private final PerStream<AtomicInteger> rotations;

    public Appender(Catalog catalog, EncryptingStore encryptingStore, Throttles throttles, Meters meters) {
        this.catalog = catalog;
        this.encryptingStore = encryptingStore;
        this.throttles = throttles;
        this.meters = meters;
        this.clock = encryptingStore.clock();
        this.rotations = new PerStream<>(catalog, stream -> new AtomicInteger());
    }

    public void sweep() {
        rotations.sweep((rotation, stream) -> {});
    }

    /** Completes when every record has its outcome. If it fails instead, any of them may have been stored. */
    CompletionStage<Void> append(DataStream stream, @Nullable MasterKey key, List<Outcome> records, Executor executor) {
        long now = clock.millis();
        Placement placement = new Placement(stream, throttles.of(stream), rotations.of(stream), now);
        TrafficMeter meter = stream.settings().onDemand() ? meters.of(stream) : null;
        List<Outcome> admitted = new ArrayList<>(records.size());
        List<Entry> entries = new ArrayList<>(records.size());
        for (Outcome record : records) {
            StreamShard shard = admit(stream, record, placement);
            if (shard != null) {
                record.place(shard);
                admitted.add(record);
                entries.add(new Entry(
                        shard.index(), record.item().key(), record.item().data()));
                if (meter != null) {
                    meter.add(shard.index(), record.item().size(), now);
                }
            }
        }
        return entries.isEmpty()
                ? completedFuture(null)
                : encryptingStore
                        .append(stream.log(), key, entries)
                        .thenComposeAsync(receipt -> settle(stream, key, admitted, receipt, executor), executor);
    }

    private static @Nullable StreamShard admit(DataStream stream, Outcome record, Placement placement) {
        Faults.Effect fault = record.fault();
        if (fault == Faults.Effect.FAIL || fault == Faults.Effect.LOSE_REPLY) {
            record.fail(KinesisErrors.internalFailure());
        }
        if (fault == Faults.Effect.FAIL) {
            return null;
        }
        StreamShard first = placement.shardFor(record.item());
        StreamShard shard = fault == Faults.Effect.THROTTLE ? null : placement.admit(record.item(), first);
        if (shard == null) {
            record.place(first);
            record.fail(StreamThrottle.writeExceeded(stream.arn(), first));
        }
        return shard;
    }

    private CompletionStage<Void> settle(
            DataStream stream, @Nullable MasterKey key, List<Outcome> sent, Receipt receipt, Executor executor) {
        List<Outcome> overtaken = new ArrayList<>(0);
        for (int index = 0; index < sent.size(); index++) {
            long position = receipt.positions()[index];
            if (position == Receipt.SEALED) {
                overtaken.add(sent.get(index));
            } else if (position == Receipt.FAILED) {
                sent.get(index).fail(KinesisErrors.internalFailure());
            } else {
                sent.get(index).stored(position, receipt.arrivalMillis());
            }
        }
        return overtaken.isEmpty() ? completedFuture(null) : appendToChildren(stream, key, overtaken, executor);
    }

    /**
     * Parents are sealed just before their children appear. The call's other records are already stored, so the call as
     * a whole must not fail.
     */
    private CompletionStage<Void> appendToChildren(
            DataStream stale, @Nullable MasterKey key, List<Outcome> records, Executor executor) {
        return catalog.changeAfter(stale)
                .orTimeout(RESHARD_WAIT_SECONDS, TimeUnit.SECONDS)
                .thenComposeAsync(
                        changed -> append(catalog.find(stale.arn(), stale.log()).orElseThrow(), key, records, executor),
                        executor)
                .exceptionally(failure -> {
                    records.forEach(record -> record.fail(KinesisErrors.internalFailure()));
                    return null;
                });
    }
}
