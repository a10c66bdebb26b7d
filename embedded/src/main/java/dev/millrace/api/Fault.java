package dev.millrace.api;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/**
 * A way for calls to go wrong, for {@link Millrace#setFaults}. It hits every call of Kinesis until it is narrowed. It never changes: each method returns a new one.
 *
 * <pre>{@code
 * millrace.setFaults(Fault.throttle().onOperation("PutRecords").perEntry().share(0.2));
 * }</pre>
 */
public final class Fault {
    private final Map<String, Object> members;

    private Fault(Map<String, Object> members) {
        this.members = Map.copyOf(members);
    }

    /** Refuses the call, as a limit would. */
    public static Fault throttle() {
        return of("throttle");
    }

    /** Fails the call with an internal error, and does nothing of it. */
    public static Fault fail() {
        return of("fail");
    }

    /** Holds the call for up to five minutes of real time, and then carries it out. */
    public static Fault delay(Duration time) {
        return of("delay").with("delayMillis", time.toMillis());
    }

    /** Carries the call out, and then drops the connection. A client that retries writes its record twice. */
    public static Fault loseReply() {
        return of("loseReply");
    }

    /** Hits only this operation, such as {@code PutRecords}. */
    public Fault onOperation(String name) {
        return with("operation", name);
    }

    /** Hits only calls that name this stream, or this Firehose stream. */
    public Fault onStream(String name) {
        return with("stream", name);
    }

    /** Hits Firehose's calls, in place of those of Kinesis. */
    public Fault onFirehose() {
        return with("service", "firehose");
    }

    /** Hits single entries of PutRecords or PutRecordBatch, in place of whole calls. */
    public Fault perEntry() {
        return with("perEntry", true);
    }

    /** Hits by this chance, from 0 to 1. The same sequence of calls is hit alike in every run. */
    public Fault share(double chance) {
        return with("share", chance);
    }

    /** Ends after so many hits. */
    public Fault times(long count) {
        return with("count", count);
    }

    @Override
    public String toString() {
        return "Fault" + new TreeMap<>(members);
    }

    Map<String, Object> members() {
        return members;
    }

    private static Fault of(String effect) {
        return new Fault(Map.of("effect", effect));
    }

    private Fault with(String member, Object value) {
        Map<String, Object> changed = new HashMap<>(members);
        changed.put(member, value);
        return new Fault(changed);
    }
}
