package dev.millrace.store.kafka.logs;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.millrace.base.Futures;
import dev.millrace.store.LogId;
import dev.millrace.store.NoSuchLogException;
import dev.millrace.store.State;
import dev.millrace.store.Transaction;
import dev.millrace.store.ValueFormat;
import dev.millrace.store.Values;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.function.UnaryOperator;

/** The layout of each log, kept in State and decoded once for each version, and the names of recently deleted logs. */
final class Layouts {
    private static final String PREFIX = State.RESERVED_PREFIX + "logs/";
    private static final ValueFormat<Layout> FORMAT = new ValueFormat<>(Layout.class, 1);
    // Longer than a producer remembers a topic, and than a node that was creating it is likely to be paused.
    private static final Duration TOMBSTONE_LIFE = Duration.ofDays(1);

    private final State state;
    private final InstantSource realClock;
    private final Values<Layout> values;
    private final Values<Tombstone> tombstones;
    private final Map<LogId, Decoded> cache = new ConcurrentHashMap<>();
    private final Map<LogId, CompletableFuture<Void>> awaitedChanges = new ConcurrentHashMap<>();

    private record Decoded(String key, Layout layout, long version) {}

    /** A stored format. */
    private record Tombstone(LogId log, long deletedMillis) {}

    Layouts(State state, InstantSource realClock) {
        this.state = state;
        this.realClock = realClock;
        values = new Values<>(state, PREFIX, FORMAT);
        tombstones =
                new Values<>(state, State.RESERVED_PREFIX + "deleted-logs/", new ValueFormat<>(Tombstone.class, 1));
        onChange(log -> {
            cache.remove(log);
            CompletableFuture<Void> change = awaitedChanges.remove(log);
            if (change != null) {
                change.complete(null);
            }
        });
    }

    /** The listener must not block. */
    void onChange(Consumer<LogId> listener) {
        state.watch(PREFIX, key -> listener.accept(new LogId(UUID.fromString(key.substring(PREFIX.length())))));
    }

    /** Completes once the layout differs from {@code seen}. */
    CompletableFuture<Void> changeAfter(Layout seen) {
        CompletableFuture<Void> change = awaitedChanges.computeIfAbsent(seen.log(), log -> new CompletableFuture<>());
        return find(seen.log()).equals(Optional.of(seen)) ? change.copy() : completedFuture(null);
    }

    /** Answers from this node's copy of the state. The version is checked each time, since the fence relies on it. */
    Optional<Layout> find(LogId log) {
        Decoded cached = cache.get(log);
        return state.get(cached != null ? cached.key() : PREFIX + log).map(item -> {
            if (cached != null && cached.version() == item.version()) {
                return cached.layout();
            }
            Layout layout = FORMAT.decode(item);
            cache.put(log, new Decoded(item.key(), layout, item.version()));
            return layout;
        });
    }

    /** Looks up a layout. If the log or the shard seems absent, catches up with the other nodes first. */
    CompletableFuture<Layout> lookUp(LogId log, int shard) {
        return find(log)
                .filter(layout -> shard < layout.shardCount())
                .map(CompletableFuture::completedFuture)
                .orElseGet(() -> state.barrier()
                        .thenApply(caughtUp -> find(log).orElseThrow(() -> new NoSuchLogException(log))));
    }

    Layout require(LogId log, int shard) {
        return Futures.await(lookUp(log, shard));
    }

    List<LogId> all() {
        return values.keys("").stream()
                .map(key -> new LogId(UUID.fromString(key)))
                .toList();
    }

    Layout grow(LogId log, int shardCount, IntPredicate unused) {
        return state.transact(transaction -> {
            if (tombstones.read(log.toString(), transaction).isPresent()) {
                throw new NoSuchLogException(log);
            }
            Layout current = values.read(log.toString(), transaction).orElse(Layout.empty(log));
            return store(current, current.grownTo(shardCount, unused), transaction);
        });
    }

    Layout update(LogId log, UnaryOperator<Layout> change) {
        return state.transact(transaction -> {
            Layout current = values.read(log.toString(), transaction).orElseThrow(() -> new NoSuchLogException(log));
            return store(current, change.apply(current), transaction);
        });
    }

    private Layout store(Layout current, Layout changed, Transaction transaction) {
        if (!changed.equals(current)) {
            values.put(changed.log().toString(), changed, transaction);
        }
        return changed;
    }

    void delete(LogId log) {
        Transaction transaction = new Transaction();
        values.delete(log.toString(), transaction);
        tombstones.put(log.toString(), new Tombstone(log, realClock.millis()), transaction);
        state.commit(transaction);
    }

    List<LogId> recentlyDeleted() {
        return tombstones.all("").map(Tombstone::log).toList();
    }

    void forgetOldDeletions() {
        long before = realClock.millis() - TOMBSTONE_LIFE.toMillis();
        state.update(transaction -> tombstones
                .all("")
                .filter(tombstone -> tombstone.deletedMillis() < before)
                .forEach(tombstone -> tombstones.delete(tombstone.log().toString(), transaction)));
    }
}
