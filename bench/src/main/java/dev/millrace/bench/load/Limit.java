package dev.millrace.bench.load;

import java.time.Duration;

/** No call starts once either bound is reached. Calls under way finish, and count. */
public record Limit(long nanos, long bytes) {
    /** No limit: readers stop at the end of the stream. Under any other limit they start over. */
    public static final Limit NONE = new Limit(Long.MAX_VALUE, Long.MAX_VALUE);

    public Limit withDuration(Duration duration) {
        return new Limit(duration.toNanos(), bytes);
    }

    public Limit withBytes(long most) {
        return new Limit(nanos, most);
    }
}
