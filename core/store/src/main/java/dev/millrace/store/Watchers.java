package dev.millrace.store;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The watchers of a {@link MemoryState}. Changes form a chain in which each watcher has its own position, so one that
 * runs out of memory misses no key and holds up no other.
 *
 * <p>Any thread may {@link #add}. The other methods belong to the thread that applies transactions.
 */
final class Watchers {
    private static final Logger LOG = LoggerFactory.getLogger(Watchers.class);

    private final List<Watcher> all = new CopyOnWriteArrayList<>();
    private volatile ChangedKeys latest = new ChangedKeys(List.of());

    /** The keys of one change. */
    static final class ChangedKeys {
        private final List<String> keys;
        private @Nullable ChangedKeys next;

        ChangedKeys(List<String> keys) {
            this.keys = keys;
        }
    }

    private static final class Watcher {
        private final String prefix;
        private final Consumer<String> listener;
        private ChangedKeys change;
        private int keysTold;

        Watcher(String prefix, Consumer<String> listener, ChangedKeys after) {
            this.prefix = prefix;
            this.listener = listener;
            change = after;
            keysTold = after.keys.size();
        }

        void catchUp() {
            while (true) {
                for (; keysTold < change.keys.size(); keysTold++) {
                    tell(change.keys.get(keysTold));
                }
                ChangedKeys next = change.next;
                if (next == null) {
                    return;
                }
                change = next;
                keysTold = 0;
            }
        }

        private void tell(String key) {
            try {
                if (key.startsWith(prefix)) {
                    listener.accept(key);
                }
            } catch (RuntimeException e) {
                // The transaction is durable, so this failure must not keep its author or the other watchers from
                // learning of it.
                LOG.error("A watcher failed on a change of {}", key, e);
            }
        }
    }

    void add(String prefix, Consumer<String> listener) {
        all.add(new Watcher(prefix, listener, latest));
    }

    /** Allocates nothing. */
    void append(ChangedKeys change) {
        latest.next = change;
        latest = change;
    }

    /** Tells each watcher of the keys that it has not heard of. */
    void tell() {
        // An iterator would be an allocation.
        for (int index = 0; index < all.size(); index++) {
            try {
                all.get(index).catchUp();
            } catch (OutOfMemoryError e) {
                // The watcher keeps its position, and is told of the same key at the next call.
            }
        }
    }
}
