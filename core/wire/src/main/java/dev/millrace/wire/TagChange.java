package dev.millrace.wire;

import java.util.Collection;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.IntFunction;

/**
 * A change to a resource's tags, for every API. It has no side effects, so a transaction that loses a race can apply it
 * again. Each API words its own error for too many tags, in a function that is given their number.
 */
public interface TagChange {
    int MAX_TAGS = 50;

    /** Returns a changed copy. */
    NavigableMap<String, String> applyTo(Map<String, String> tags);

    /** Adds tags, and replaces the values of keys that exist. */
    static TagChange add(Map<String, String> added, IntFunction<AwsException> tooMany) {
        return tags -> {
            NavigableMap<String, String> all = new TreeMap<>(tags);
            all.putAll(added);
            if (all.size() > MAX_TAGS) {
                throw tooMany.apply(all.size());
            }
            return all;
        };
    }

    /** Removes keys, and ignores those that are absent. */
    static TagChange remove(Collection<String> keys) {
        return tags -> {
            NavigableMap<String, String> kept = new TreeMap<>(tags);
            keys.forEach(kept::remove);
            return kept;
        };
    }

    /** Returns the tags of a new resource, sorted, unless they are too many. */
    static NavigableMap<String, String> initial(Map<String, String> tags, IntFunction<AwsException> tooMany) {
        return add(tags, tooMany).applyTo(Map.of());
    }
}
