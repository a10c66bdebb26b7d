package dev.millrace.streams.naming;

import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Some items of a listing, and whether more follow. */
public record Page<T>(List<T> items, boolean hasMore) {

    /** Returns the size of a page. As on AWS, a larger request is capped silently. */
    public static int size(@Nullable Integer requested, int cap) {
        return requested == null ? cap : Math.min(requested, cap);
    }

    public static <T> Page<T> of(Stream<T> candidates, int size) {
        List<T> found = candidates.limit(size + 1L).toList();
        return new Page<>(found.subList(0, Math.min(size, found.size())), found.size() > size);
    }

    public T last() {
        return items.get(items.size() - 1);
    }

    public <R> List<R> map(Function<T, R> describe) {
        return items.stream().map(describe).toList();
    }
}
