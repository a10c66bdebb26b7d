package dev.millrace.wire.http;

import java.util.concurrent.atomic.AtomicLong;

/** Counts the bytes of replies that clients have not read yet. */
final class ReplyMemory {
    private final long capacity;
    private final AtomicLong used = new AtomicLong();

    ReplyMemory(long capacity) {
        this.capacity = capacity;
    }

    void take(int bytes) {
        used.addAndGet(bytes);
    }

    void giveBack(int bytes) {
        used.addAndGet(-bytes);
    }

    boolean isShort() {
        return used.get() > capacity;
    }
}
