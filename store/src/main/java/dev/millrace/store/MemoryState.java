package dev.millrace.store;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The reading half of {@link State}: every item in memory, and the watchers. A store adds durability by deciding the
 * order of transactions and handing each to {@link #apply}, one at a time.
 */
public abstract class MemoryState implements State {
    private static final Logger LOG = LoggerFactory.getLogger(MemoryState.class);

    private final NavigableMap<String, Item> items = new TreeMap<>();
    private final List<Watcher> watchers = new CopyOnWriteArrayList<>();

    // Guarded by items, and changed with them.
    private long bytes;

    private record Watcher(String prefix, Consumer<String> listener) {
        void tell(String key) {
            try {
                listener.accept(key);
            } catch (RuntimeException e) {
                // The transaction is durable, so its author and the other watchers must still hear of it.
                LOG.error("A watcher failed on a change of {}", key, e);
            }
        }
    }

    @Override
    public final Optional<Item> get(String key) {
        synchronized (items) {
            return Optional.ofNullable(items.get(key));
        }
    }

    @Override
    public final List<Item> scan(String prefix, String after, int limit) {
        boolean fromStart = after.compareTo(prefix) < 0;
        List<Item> found = new ArrayList<>();
        synchronized (items) {
            for (Item item :
                    items.tailMap(fromStart ? prefix : after, fromStart).values()) {
                if (found.size() == limit || !item.key().startsWith(prefix)) {
                    break;
                }
                found.add(item);
            }
        }
        return found;
    }

    @Override
    public final Size size() {
        synchronized (items) {
            return new Size(items.size(), bytes);
        }
    }

    @Override
    public final void watch(String prefix, Consumer<String> listener) {
        watchers.add(new Watcher(prefix, listener));
    }

    protected final void load(Item item) {
        synchronized (items) {
            put(item);
        }
    }

    protected final boolean conditionsHold(Transaction transaction) {
        return transaction.conditions().entrySet().stream()
                .allMatch(condition -> condition.getValue() == versionOf(condition.getKey()));
    }

    /** Shows a durable transaction to readers, all at once, and then to watchers. */
    protected final void apply(Transaction transaction, long version) {
        synchronized (items) {
            transaction
                    .writes()
                    .forEach((key, value) -> value.ifPresentOrElse(
                            written -> put(new Item(key, written, version)), () -> discount(items.remove(key))));
        }
        tellWatchers(transaction.writes().keySet());
    }

    /** Jumps to a later state, all at once, and tells the watchers each key that differs. */
    protected final void replaceAll(List<Item> later) {
        Set<String> changed;
        synchronized (items) {
            Map<String, Item> before = new TreeMap<>(items);
            changed = new TreeSet<>(before.keySet());
            items.clear();
            bytes = 0;
            for (Item item : later) {
                Item old = before.get(item.key());
                put(item);
                if (old != null && old.version() == item.version()) {
                    changed.remove(item.key());
                } else {
                    changed.add(item.key());
                }
            }
        }
        tellWatchers(changed);
    }

    private void put(Item item) {
        discount(items.put(item.key(), item));
        bytes += item.bytes();
    }

    private void discount(@Nullable Item gone) {
        if (gone != null) {
            bytes -= gone.bytes();
        }
    }

    private void tellWatchers(Set<String> keys) {
        for (String key : keys) {
            for (Watcher watcher : watchers) {
                if (key.startsWith(watcher.prefix())) {
                    watcher.tell(key);
                }
            }
        }
    }
}
