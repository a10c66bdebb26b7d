package dev.millrace.delivery.spool;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.delivery.checkpoint.Buffering;
import dev.millrace.delivery.checkpoint.SpoolState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The spool's buffers, as an attempt fills them. */
final class BufferFiller {
    private final Buffering buffering;
    private final List<MutableBuffer> all = new ArrayList<>();
    private final Map<String, MutableBuffer> open = new HashMap<>();
    private long nextNumber;
    private long addedBytes;

    private static final class MutableBuffer {
        final long number;
        final String name;
        // Null if this attempt opened it.
        final SpoolState.@Nullable Origin origin;
        final long startMillis;
        long oldestMillis = Long.MAX_VALUE;
        long newestMillis = Long.MIN_VALUE;
        long bytes;
        long records;
        boolean closed;

        MutableBuffer(long number, String name, SpoolState.@Nullable Origin origin, long startMillis) {
            this.number = number;
            this.name = name;
            this.origin = origin;
            this.startMillis = startMillis;
        }
    }

    BufferFiller(SpoolState before, Buffering buffering) {
        this.buffering = buffering;
        this.nextNumber = before.nextNumber();
        for (SpoolState.Buffer buffer : before.buffers()) {
            MutableBuffer filling =
                    new MutableBuffer(buffer.number(), buffer.name(), buffer.origin(), buffer.startMillis());
            filling.oldestMillis = buffer.oldestMillis();
            filling.newestMillis = buffer.newestMillis();
            filling.bytes = buffer.bytes();
            filling.records = buffer.records();
            filling.closed = buffer.closed();
            all.add(filling);
            if (!buffer.closed()) {
                open.put(buffer.name(), filling);
            }
        }
    }

    /** Counts a record that is ready at {@code readyMillis}, and returns the number of its buffer. */
    long add(String name, long arrivalMillis, long readyMillis, int bytes) {
        MutableBuffer filling = open.get(name);
        if (filling == null) {
            filling = new MutableBuffer(nextNumber++, name, null, readyMillis);
            open.put(name, filling);
            all.add(filling);
        }
        filling.oldestMillis = Math.min(filling.oldestMillis, arrivalMillis);
        filling.newestMillis = Math.max(filling.newestMillis, arrivalMillis);
        filling.bytes += bytes;
        filling.records++;
        addedBytes += bytes;
        if (filling.bytes >= buffering.bytes()) {
            filling.closed = true;
            open.remove(name);
        }
        return filling.number;
    }

    boolean isOpen(String name) {
        return open.containsKey(name);
    }

    int openCount() {
        return open.size();
    }

    long countOpen(Predicate<String> names) {
        return open.keySet().stream().filter(names).count();
    }

    /** Closes the buffers that would have been delivered by a time, had the processor kept up with its input. */
    void closeDueBy(long readyMillis) {
        if (all.size() < SpoolState.MAX_BUFFERS) {
            open.values()
                    .forEach(filling -> filling.closed = filling.startMillis + buffering.waitMillis() <= readyMillis);
            open.values().removeIf(filling -> filling.closed);
        }
    }

    SpoolState commit(SpoolState before, SpoolState.Run run, long storedMillis) {
        SpoolState.Origin here = new SpoolState.Origin(run.from(), storedMillis, before.totalBytes());
        return new SpoolState(
                before.runsWith(run),
                all.stream()
                        .map(filling -> new SpoolState.Buffer(
                                filling.number,
                                filling.name,
                                requireNonNullElse(filling.origin, here),
                                filling.startMillis,
                                filling.oldestMillis,
                                filling.newestMillis,
                                filling.bytes,
                                filling.records,
                                filling.closed))
                        .toList(),
                nextNumber,
                before.totalBytes() + addedBytes,
                storedMillis);
    }
}
