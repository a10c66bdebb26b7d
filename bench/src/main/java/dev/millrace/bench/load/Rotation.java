package dev.millrace.bench.load;

import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** Hands out its items in round-robin order. Thread-safe. */
public final class Rotation<T> {
    private final List<T> items;
    private final AtomicLong turn = new AtomicLong();

    public Rotation(List<T> items) {
        this.items = List.copyOf(items);
    }

    public T next() {
        return items.get((int) (turn.getAndIncrement() % items.size()));
    }
}
