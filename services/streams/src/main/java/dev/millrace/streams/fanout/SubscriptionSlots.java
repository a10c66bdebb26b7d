package dev.millrace.streams.fanout;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.millrace.store.Cluster;
import dev.millrace.store.LogId;
import dev.millrace.streams.naming.ConsumerArn;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.sharding.ShardIds;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * The subscription slots in use. Nodes broadcast when a slot is taken or released, so a takeover works across nodes.
 */
final class SubscriptionSlots {
    private final boolean limited;
    private final Consumer<Change> others;

    // Slots are taken and swept inside compute(), so no slot is taken after it was swept.
    private final Map<StreamArn, Map<Key, SubscriptionSlot>> slots = new ConcurrentHashMap<>();

    record Key(LogId log, ConsumerArn consumer, int shard) {}

    /** A message between nodes. */
    private record Change(@JsonProperty("seat") Key slot, long takenMillis, boolean held) {}

    SubscriptionSlots(Cluster cluster, boolean limited) {
        this.limited = limited;
        others = cluster.registerBroadcast(
                "seats",
                Change.class,
                change -> use(change.slot(), slot -> {
                    slot.changedElsewhere(change.takenMillis(), change.held());
                    return slot;
                }));
    }

    /** Runs {@code action} on a slot, which is created if it is absent. The action must not block. */
    <T> T use(Key key, Function<SubscriptionSlot, T> action) {
        AtomicReference<T> result = new AtomicReference<>();
        slots.compute(key.consumer().stream(), (stream, present) -> {
            Map<Key, SubscriptionSlot> ofStream = present != null ? present : new ConcurrentHashMap<>();
            result.set(action.apply(ofStream.computeIfAbsent(
                    key,
                    absent -> new SubscriptionSlot(
                            key.consumer(),
                            ShardIds.format(key.shard()),
                            limited,
                            (takenMillis, held) -> others.accept(new Change(key, takenMillis, held))))));
            return ofStream;
        });
        return requireNonNull(result.get());
    }

    /** Drops the slots that are not in use. */
    void sweep(long nowMillis) {
        for (StreamArn stream : slots.keySet()) {
            slots.computeIfPresent(stream, (same, ofStream) -> {
                ofStream.values().removeIf(slot -> slot.isIdle(nowMillis));
                return ofStream.isEmpty() ? null : ofStream;
            });
        }
    }

    void wakeAllOf(StreamArn stream) {
        slots.getOrDefault(stream, Map.of()).values().forEach(SubscriptionSlot::wakeHolder);
    }
}
