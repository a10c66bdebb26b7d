package dev.millrace.wire;

import dev.millrace.base.Arn;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * A resource that stores its own tags, as an API's tag operations see it. The reader and the writer may block, and throw
 * the API's error if the resource does not exist. The writer applies a change atomically.
 */
public record Tagged(Arn arn, Supplier<Map<String, String>> reader, Consumer<TagChange> writer) implements Resource {}
