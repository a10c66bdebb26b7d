package dev.millrace.streams.faults;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.wire.AwsException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Which calls or entries go wrong, and how.
 *
 * @param service null for Kinesis
 * @param operation null for all
 * @param stream a name, in any account and region; null for all
 * @param share the chance, from 0 to 1, that a matching call or entry is hit
 * @param perEntry whether it hits single entries of a batch instead of whole calls
 * @param count how many hits it has before it is spent
 */
public record FaultRule(
        @Nullable String service,
        @Nullable String operation,
        @Nullable String stream,
        Faults.Effect effect,
        double share,
        boolean perEntry,
        long delayMillis,
        long count) {
    public static final String KINESIS = "kinesis";

    private static final long MAX_DELAY_MILLIS = 300_000;

    public FaultRule {
        require(share >= 0 && share <= 1, "share must be from 0 to 1");
        require(count > 0, "count must be at least 1");
        require(
                !perEntry
                        || operation == null
                        || Set.of("PutRecords", "PutRecordBatch").contains(operation),
                "only PutRecords has entries, and Firehose's PutRecordBatch");
        if (effect == Faults.Effect.DELAY) {
            require(
                    delayMillis > 0 && delayMillis <= MAX_DELAY_MILLIS,
                    "a delay needs delayMillis from 1 to " + MAX_DELAY_MILLIS);
            require(!perEntry, "entries share one reply, so only whole calls can be delayed");
        } else {
            require(delayMillis == 0, "delayMillis goes only with the effect delay");
        }
    }

    boolean matches(String calledService, String calledOperation, @Nullable String calledStream) {
        return calledService.equals(requireNonNullElse(service, KINESIS))
                && (operation == null || operation.equals(calledOperation))
                && (stream == null || stream.equals(calledStream));
    }

    private static void require(boolean valid, String problem) {
        if (!valid) {
            throw AwsException.validation("Invalid fault rule: " + problem + ".");
        }
    }
}
