package dev.millrace.access;

import dev.millrace.access.policy.Policy;
import dev.millrace.base.Arn;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What a resource that exists adds to a decision about it.
 *
 * @param arn in full, where a request may name it more loosely
 * @param tags asked for only if a policy has a condition on them
 */
public record Labels(Arn arn, @Nullable Policy policy, Supplier<Map<String, String>> tags) {
    /** Finds the labels of one service's resources in this node's view, without blocking. */
    public interface Source {
        Labels of(Arn arn);
    }

    /** For a resource that can have no policy. */
    public static Labels ofTags(Arn arn, Supplier<Optional<? extends Map<String, String>>> tags) {
        return new Labels(
                arn,
                null,
                () -> tags.get().<Map<String, String>>map(found -> found).orElse(Map.of()));
    }
}
