package dev.millrace.triggers.model;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.millrace.outbound.functions.FunctionArn;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What an update of a mapping can change, besides whether it is enabled. This is a stored format.
 *
 * @param function the function's ARN
 * @param parallelization how many workers share each shard
 * @param onFailure the ARN of a bucket, a queue or a topic
 */
public record TriggerSettings(
        String function,
        int batchSize,
        int windowSeconds,
        @JsonProperty("lanes") int parallelization,
        int maxRetries,
        int maxAgeSeconds,
        boolean bisects,
        boolean reportsItemFailures,
        List<String> filters,
        @Nullable String onFailure) {
    /** The value of {@code maxRetries} or {@code maxAgeSeconds} that sets no limit. */
    public static final int NO_LIMIT = -1;

    public static TriggerSettings defaults(String function) {
        return new TriggerSettings(function, 100, 0, 1, NO_LIMIT, NO_LIMIT, false, false, List.of(), null);
    }

    public FunctionArn functionArn() {
        return FunctionArn.parse(function).orElseThrow();
    }
}
