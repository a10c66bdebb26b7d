package dev.millrace.streams.fanout;

import static java.util.Objects.requireNonNull;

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

/** The seats that are in use. Nodes tell each other who takes and leaves one, so a takeover works across them. */
final class Seats {
    private final boolean limited;
    private final Consumer<Change> others;

    // Seats are taken and swept inside compute(), so none is taken after it was swept.
    private final Map<StreamArn, Map<Key, SubscriptionSlot>> seats = new ConcurrentHashMap<>();

    record Key(LogId log, ConsumerArn consumer, int shard) {}

    /** A message between nodes. */
    private record Change(Key seat, long takenMillis, boolean held) {}

    Seats(Cluster cluster, boolean limited) {
        this.limited = limited;
        others = cluster.news(
                "seats",
                Change.class,
                change -> use(change.seat(), seat -> {
                    seat.changedElsewhere(change.takenMillis(), change.held());
                    return seat;
                }));
    }

    /** {@code action} must not block. */
    <T> T use(Key key, Function<SubscriptionSlot, T> action) {
        AtomicReference<T> result = new AtomicReference<>();
        seats.compute(key.consumer().stream(), (stream, present) -> {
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

    /** Forgets the seats that are not in use. */
    void sweep(long nowMillis) {
        for (StreamArn stream : seats.keySet()) {
            seats.computeIfPresent(stream, (same, ofStream) -> {
                ofStream.values().removeIf(seat -> seat.isIdle(nowMillis));
                return ofStream.isEmpty() ? null : ofStream;
            });
        }
    }

    void wakeAllOf(StreamArn stream) {
        seats.getOrDefault(stream, Map.of()).values().forEach(SubscriptionSlot::wakeHolder);
    }
}
