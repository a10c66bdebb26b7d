package dev.millrace.access;

import dev.millrace.access.policy.Policy;
import dev.millrace.base.Arn;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The policy and the tags of an existing resource, which take part in authorizing a request for it.
 *
 * @param arn the resource's full ARN. A request may name the resource less precisely
 * @param tags evaluated only if a policy has a condition on them
 */
public record ResourceAttributes(Arn arn, @Nullable Policy policy, Supplier<Map<String, String>> tags) {
    /** Looks up one service's resources in this node's copy of the state, without blocking. */
    public interface Source {
        ResourceAttributes of(Arn arn);
    }

    /** For a resource that can have no policy. */
    public static ResourceAttributes ofTags(Arn arn, Supplier<Optional<? extends Map<String, String>>> tags) {
        return new ResourceAttributes(
                arn,
                null,
                () -> tags.get().<Map<String, String>>map(found -> found).orElse(Map.of()));
    }
}
