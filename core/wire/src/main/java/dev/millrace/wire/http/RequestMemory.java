package dev.millrace.wire.http;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the memory of large request bodies, from their first bytes until they are answered.
 *
 * <p>Bodies are charged as they arrive, so a large Content-Length alone costs nothing. Half-read bodies could then fill
 * the budget and wait for each other for ever, so one body at a time may exceed it.
 */
final class RequestMemory {
    // A partly read body may hold its uncharged bytes, and what the network delivers while it waits.
    private static final int BYTES_PER_UNFINISHED = 128 << 10;
    private static final int LEAST_UNFINISHED = 256;

    private final long capacity;
    private final Semaphore unfinished;
    private final List<Runnable> waiting = new ArrayList<>();
    private long used;
    private @Nullable BufferedRequest overdrawing;

    RequestMemory(long capacity) {
        this.capacity = capacity;
        this.unfinished = new Semaphore((int) Math.max(LEAST_UNFINISHED, capacity / BYTES_PER_UNFINISHED));
    }

    /** Has a permit for each body that may be half read, since small ones are not charged by their bytes. */
    Semaphore unfinished() {
        return unfinished;
    }

    /**
     * Reserves the bytes. If there are too few, returns false and calls {@code retry}, on any thread, once some are
     * released.
     */
    synchronized boolean tryTake(BufferedRequest upload, int bytes, Runnable retry) {
        if (used + bytes > capacity) {
            if (overdrawing != null && overdrawing != upload) {
                waiting.add(retry);
                return false;
            }
            overdrawing = upload;
        }
        used += bytes;
        return true;
    }

    void giveBack(BufferedRequest upload, int bytes) {
        List<Runnable> retries;
        synchronized (this) {
            used -= bytes;
            if (overdrawing == upload) {
                overdrawing = null;
            }
            retries = List.copyOf(waiting);
            waiting.clear();
        }
        retries.forEach(Runnable::run);
    }

    synchronized boolean isShort() {
        return used > capacity || !waiting.isEmpty();
    }
}
