package dev.millrace.delivery.checkpoint;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonFormat;
import dev.millrace.store.LogId;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;

/**
 * What a processor has written to the spool and the destination has yet to get. The spool's log also holds the records of failed
 * attempts, which the runs leave out. This is a stored format.
 *
 * @param runs the committed stretches of that log
 * @param buffers in the order of their numbers, which are never used again
 * @param totalBytes of all that was ever spooled
 * @param storedMillis when the last committed attempt wrote its first record
 */
public record SpoolState(List<Run> runs, List<Buffer> buffers, long nextNumber, long totalBytes, long storedMillis) {
    static final SpoolState EMPTY = new SpoolState(List.of(), List.of(), 0, 0, 0);

    // Beyond these two, everything is due, so that the checkpoint stays small.
    private static final int MAX_RUNS = 100;
    public static final int MAX_BUFFERS = 6000;

    private static final long CHEAP_READ_BYTES = 64 << 20;

    /** Between the two positions, the records with the tag are committed, and no others. */
    public record Run(long tag, long from, long to) {}

    /** Where in the log an attempt began: by position, by time and by the bytes spooled before it. */
    @JsonFormat(shape = JsonFormat.Shape.ARRAY)
    public record Origin(long position, long millis, long bytes) {}

    /**
     * Records that will be delivered together.
     *
     * @param name chosen by the processor, to tell the connector where the records go
     * @param startMillis when its wait began
     * @param closed whether it takes no more records, and so is due
     */
    @JsonFormat(shape = JsonFormat.Shape.ARRAY)
    public record Buffer(
            long number,
            String name,
            Origin origin,
            long startMillis,
            long oldestMillis,
            long newestMillis,
            long bytes,
            long records,
            boolean closed) {
        public String partId() {
            return "staged-%019d".formatted(number);
        }
    }

    /** Names the spool's log. The delivery's product creates and deletes it. */
    public static LogId logOf(UUID delivery) {
        return new LogId(UUID.nameUUIDFromBytes(("stage/" + delivery).getBytes(UTF_8)));
    }

    public List<Buffer> among(Set<Long> numbers) {
        return buffers.stream()
                .filter(buffer -> numbers.contains(buffer.number()))
                .toList();
    }

    /**
     * Returns the buffers that are full, have waited long enough, or hold a record that arrived by {@code flushMillis}.
     * If much has to be read to find them, those that are past half way come along, so that no stretch of the log is read
     * more than a few times.
     */
    public List<Buffer> due(Buffering buffering, long nowMillis, long flushMillis) {
        if (runs.size() > MAX_RUNS || buffers.size() >= MAX_BUFFERS) {
            return buffers;
        }
        Predicate<Buffer> isDue = buffer -> buffer.closed()
                || buffer.bytes() >= buffering.bytes()
                || nowMillis - buffer.startMillis() >= buffering.waitMillis()
                || buffer.oldestMillis() <= flushMillis;
        Predicate<Buffer> isHalfWay = buffer ->
                buffer.bytes() > buffering.bytes() / 2 || nowMillis - buffer.startMillis() > buffering.waitMillis() / 2;
        long toRead = totalBytes
                - buffers.stream()
                        .filter(isDue)
                        .mapToLong(buffer -> buffer.origin().bytes())
                        .findFirst()
                        .orElse(totalBytes);
        return buffers.stream()
                .filter(toRead > CHEAP_READ_BYTES ? isDue.or(isHalfWay) : isDue)
                .toList();
    }

    /** Returns {@link Long#MAX_VALUE} if nothing waits. */
    public long earliestStartMillis() {
        return buffers.stream().mapToLong(Buffer::startMillis).min().orElse(Long.MAX_VALUE);
    }

    /** The log is not needed before this time. */
    long neededFromMillis() {
        return buffers.isEmpty() ? storedMillis : buffers.get(0).origin().millis();
    }

    SpoolState without(Predicate<Buffer> gone) {
        List<Buffer> kept = buffers.stream().filter(gone.negate()).toList();
        long needed = kept.isEmpty() ? Long.MAX_VALUE : kept.get(0).origin().position();
        return new SpoolState(
                runs.stream().filter(run -> run.to() > needed).toList(), kept, nextNumber, totalBytes, storedMillis);
    }

    /** Attempts share a tag only while none has failed, so one run can cover them all. */
    public List<Run> runsWith(Run next) {
        List<Run> all = new ArrayList<>(runs);
        boolean continues = !all.isEmpty() && all.get(all.size() - 1).tag() == next.tag();
        all.add(continues ? new Run(next.tag(), all.remove(all.size() - 1).from(), next.to()) : next);
        return all;
    }
}
