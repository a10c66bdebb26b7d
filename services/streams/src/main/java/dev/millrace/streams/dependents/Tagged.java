package dev.millrace.streams.dependents;

import dev.millrace.wire.Resource;
import java.util.Map;
import java.util.SortedMap;
import java.util.function.Consumer;

/** A dependent that keeps its own tags. Both methods may block, and throw AWS's error if it is absent. */
public interface Tagged extends Resource {
    SortedMap<String, String> tags();

    /** Losing a race reruns {@code change}. */
    void changeTags(Consumer<Map<String, String>> change);
}
