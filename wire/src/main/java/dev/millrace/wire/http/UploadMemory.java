package dev.millrace.wire.http;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the memory of large request bodies, from their first bytes until they are answered.
 *
 * <p>Bodies are charged as they arrive, so announcing a large one costs nothing. Half-read bodies could then fill the
 * budget and wait for each other for ever, so one at a time may overdraw it.
 */
final class UploadMemory {
    private final long capacity;
    private final List<Runnable> waiting = new ArrayList<>();
    private long used;
    private @Nullable Upload overdrawing;

    UploadMemory(long capacity) {
        this.capacity = capacity;
    }

    /** Takes the bytes, or returns false and calls {@code retry}, on any thread, when some have come back. */
    synchronized boolean tryTake(Upload upload, int bytes, Runnable retry) {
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

    void giveBack(Upload upload, int bytes) {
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
