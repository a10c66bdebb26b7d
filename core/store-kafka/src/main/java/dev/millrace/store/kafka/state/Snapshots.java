package dev.millrace.store.kafka.state;

import dev.millrace.store.Item;
import dev.millrace.store.State;
import dev.millrace.store.Transaction;
import dev.millrace.store.ValueFormat;
import dev.millrace.store.kafka.client.Outbox;
import dev.millrace.store.kafka.client.Topics;
import java.util.Map;
import java.util.Optional;

/**
 * Keeps the state's partition short: writes a snapshot now and then, and trims behind it. Not thread-safe.
 *
 * <p>Only a snapshot that is registered, by compare-and-set, leads to a trim. So a node that was paused cannot delete a
 * newer snapshot than its own.
 */
public final class Snapshots {
    private static final String KEY = State.RESERVED_PREFIX + "snapshot";
    private static final ValueFormat<Registered> FORMAT = new ValueFormat<>(Registered.class, 1);
    private static final long FEWEST_PROPOSALS_BETWEEN = 1_000;
    private static final long MOST_PROPOSALS_BETWEEN = 20_000;
    private static final long MOST_BYTES_BETWEEN = 32 << 20;

    private final KafkaState state;
    private final Topics topics;
    private final Outbox outbox;
    private long replayedBytesAtLast;

    private record Registered(long nextOffset) {}

    public Snapshots(KafkaState state, Topics topics, Outbox outbox) {
        this.state = state;
        this.topics = topics;
        this.outbox = outbox;
    }

    /**
     * A small state is snapshotted as soon as that is cheaper than keeping its proposals, which a node replays at each
     * start.
     */
    public void takeIfDue() {
        long proposals = state.nextOffset() - offsetOf(state.get(KEY));
        long bytes = state.replayedBytes() - replayedBytesAtLast;
        if (proposals > MOST_PROPOSALS_BETWEEN
                || bytes > MOST_BYTES_BETWEEN
                || (proposals > FEWEST_PROPOSALS_BETWEEN && bytes > state.size().bytes())) {
            take();
        }
    }

    public void take() {
        Transaction registration = new Transaction();
        Optional<Item> previous = state.read(KEY, registration);
        Snapshot snapshot = state.snapshot();
        long firstPart = snapshot.writeTo(outbox, topics.names().snapshots());
        replayedBytesAtLast = state.replayedBytes();
        if (state.commit(registration.put(KEY, FORMAT.encode(new Registered(snapshot.nextOffset()))))) {
            // The proposals since the previous snapshot are kept, for nodes that lag a little.
            topics.deleteBefore(Map.of(
                    topics.names().state(), offsetOf(previous), topics.names().snapshots(), firstPart));
        }
    }

    private static long offsetOf(Optional<Item> registered) {
        return registered.map(item -> FORMAT.decode(item).nextOffset()).orElse(0L);
    }
}
