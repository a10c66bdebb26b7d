package dev.millrace.triggers.running;

import dev.millrace.store.ReadResult;
import dev.millrace.store.RecordSink;
import dev.millrace.streams.activity.StreamActivity;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.naming.ConsumerArn;
import dev.millrace.streams.sharding.StreamShard;
import dev.millrace.triggers.events.Events;
import java.util.HashMap;
import java.util.Map;

/** One shard as its lanes read it. Each of them reads every record, and the read limit is charged for the first reading. */
final class ShardTap {
    private final Plan plan;
    private final StreamShard shard;
    private final Events events;
    private final Map<Long, Integer> reportersByDamageEnd = new HashMap<>();
    private long chargedTo;

    // These belong to the read that is under way.
    private long charge;
    private long chargedRecords;
    private boolean held;

    ShardTap(Plan plan, StreamShard shard, long position) {
        this.plan = plan;
        this.shard = shard;
        this.events = plan.eventsOf(shard);
        this.chargedTo = position;
    }

    /** {@code held} is whether the read limit ended it. */
    record Read(ReadResult result, boolean held) {}

    /** Returns it as it was described when the trigger came to it. */
    StreamShard shard() {
        return shard;
    }

    Events events() {
        return events;
    }

    /** Returns whether this lane is the one to report damage. It is the first to meet it, as others may be past it. */
    synchronized boolean claimDamage(long resumePosition, int lane) {
        return reportersByDamageEnd.computeIfAbsent(resumePosition, end -> lane) == lane;
    }

    /** A flush is charged too, and is not held back. */
    synchronized Read read(DataStream stream, long from, boolean flushing, RecordSink sink) {
        long now = plan.context().now();
        long allowed = flushing ? Long.MAX_VALUE : plan.pace().allowance(stream, shard, now);
        charge = 0;
        chargedRecords = 0;
        held = false;
        ReadResult result = plan.logs()
                .read(stream.log(), shard.index(), from, Long.MIN_VALUE, (position, millis, dataKey, key, data) -> {
                    int cost = position < chargedTo ? 0 : key.remaining() + data.remaining();
                    held = position >= chargedTo && charge >= allowed;
                    boolean taken = !held && sink.offer(position, millis, dataKey, key, data);
                    charge += taken ? cost : 0;
                    chargedRecords += taken && position >= chargedTo ? 1 : 0;
                    return taken;
                });
        chargedTo = Math.max(chargedTo, result.next());
        plan.pace().charge(stream, shard, charge, now);
        if (chargedRecords > 0) {
            count(stream, now);
        }
        return new Read(result, held);
    }

    /** On AWS, Lambda reads as any consumer does, and is metered so. */
    private void count(DataStream stream, long nowMillis) {
        StreamActivity activity = plan.context().activities().of(stream);
        ConsumerArn consumer = plan.trigger().input().consumer();
        if (consumer == null) {
            activity.readInside(shard.index(), chargedRecords, charge, nowMillis);
        } else {
            activity.of(consumer).pushed(shard.index(), chargedRecords, charge, nowMillis);
        }
    }
}
