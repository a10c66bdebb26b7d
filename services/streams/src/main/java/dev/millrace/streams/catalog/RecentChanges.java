package dev.millrace.streams.catalog;

import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** The times of the changes of one kind in the last 24 hours, whose number AWS limits. This is a stored format. */
public record RecentChanges(List<Long> millis) {
    public static final RecentChanges NONE = new RecentChanges(List.of());

    // No daily limit is higher, so no more times need to be kept when limits are off.
    private static final int MOST_KEPT = 25;

    public int countAt(long nowMillis) {
        return (int) recent(nowMillis).count();
    }

    public RecentChanges plus(long nowMillis) {
        return new RecentChanges(Stream.concat(Stream.of(nowMillis), recent(nowMillis))
                .limit(MOST_KEPT)
                .toList());
    }

    private Stream<Long> recent(long nowMillis) {
        return millis.stream().filter(time -> nowMillis - time < TimeUnit.DAYS.toMillis(1));
    }
}
