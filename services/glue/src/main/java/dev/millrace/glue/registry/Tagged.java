package dev.millrace.glue.registry;

import dev.millrace.wire.Resource;
import java.util.Map;
import java.util.function.UnaryOperator;

/** A resource of Glue's that can have tags. Both methods may block, and throw Glue's error if it does not exist. */
public interface Tagged extends Resource {
    Map<String, String> tags();

    /** Replaces the tags atomically. The function may run more than once. */
    void changeTags(UnaryOperator<Map<String, String>> change);
}
