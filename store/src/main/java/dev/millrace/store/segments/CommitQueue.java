package dev.millrace.store.segments;

import dev.millrace.store.StoreException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/**
 * Group commit for one log: the appends that arrive during one fsync share the next.
 *
 * <p>At most one thread of the pool works for the queue at a time.
 */
final class CommitQueue {
    private static final int MAX_GROUP_BYTES = 8 << 20;

    // Callers bound what they have in flight. This is the backstop for those that give up on a stalled disk and retry.
    private static final long MAX_WAITING_BYTES = Runtime.getRuntime().maxMemory() / 3;

    private final ThreadPoolExecutor pool;
    private final Consumer<List<Append>> committer;

    private final Deque<Append> waiting = new ArrayDeque<>();
    // Of all the store's queues together.
    private final AtomicLong waitingBytes;
    private boolean draining;

    /** The committer acknowledges every append that it is given, or throws. */
    CommitQueue(ThreadPoolExecutor pool, AtomicLong waitingBytes, Consumer<List<Append>> committer) {
        this.waitingBytes = waitingBytes;
        this.pool = pool;
        this.committer = committer;
    }

    void add(Append append) {
        synchronized (this) {
            if (waitingBytes.get() > MAX_WAITING_BYTES) {
                throw new StoreException("Too many writes are waiting for the disk");
            }
            waiting.add(append);
            waitingBytes.addAndGet(append.bytes());
            if (draining) {
                return;
            }
            draining = true;
        }
        pool.execute(this::drain);
    }

    private void drain() {
        for (List<Append> group = nextGroup(); !group.isEmpty(); group = nextGroup()) {
            try {
                committer.accept(group);
            } catch (RuntimeException | OutOfMemoryError e) {
                group.forEach(append -> append.receipt().completeExceptionally(e));
            }
            if (!pool.getQueue().isEmpty() && !pool.isShutdown()) {
                // Other logs are waiting for a thread, so this one goes to the back.
                pool.execute(this::drain);
                return;
            }
        }
    }

    private synchronized List<Append> nextGroup() {
        List<Append> group = new ArrayList<>();
        long bytes = 0;
        int records = 0;
        for (Append next; (next = waiting.peek()) != null; group.add(waiting.remove())) {
            bytes += next.bytes();
            records += Math.max(1, next.entries().size());
            if (!group.isEmpty() && (bytes > MAX_GROUP_BYTES || records > Commit.MAX_RECORDS)) {
                break;
            }
            waitingBytes.addAndGet(-next.bytes());
        }
        draining = !group.isEmpty();
        return group;
    }
}
