package dev.millrace.triggers.model;

import dev.millrace.delivery.kinesis.StreamReference;
import dev.millrace.delivery.scheduling.JobName;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.catalog.StreamConsumer;
import dev.millrace.streams.naming.ConsumerArn;
import java.util.NavigableMap;
import org.jspecify.annotations.Nullable;

/**
 * An event source mapping: it calls a function with the records of a stream. This is a stored format.
 *
 * @param lastResult what the API reports as LastProcessingResult
 */
public record Trigger(
        TriggerArn arn,
        Input input,
        TriggerSettings settings,
        Status status,
        String lastResult,
        NavigableMap<String, String> tags) {
    public static final String NO_RESULT = "No records processed";

    /**
     * The stream or consumer that the trigger reads.
     *
     * @param consumer null if the trigger polls
     * @param startMillis null unless the starting position is AT_TIMESTAMP
     */
    public record Input(
            StreamReference source,
            @Nullable ConsumerArn consumer,
            String startingPosition,
            @Nullable Long startMillis) {
        /** Returns the EventSourceArn. */
        public String name() {
            return consumer != null ? consumer.toString() : source.stream().toString();
        }

        /** Whether the trigger reads through a consumer that the stream does not have, or that is not active. */
        public boolean lacksConsumer(DataStream stream) {
            return consumer != null
                    && stream.consumers()
                            .find(consumer)
                            .filter(StreamConsumer::active)
                            .isEmpty();
        }
    }

    /**
     * The trigger's lifecycle state.
     *
     * @param enabled whether the trigger runs once the phase is SETTLED
     * @param dueMillis when the phase may become SETTLED
     */
    public record Status(Phase phase, boolean enabled, long modifiedMillis, long dueMillis) {
        public boolean runs() {
            return phase == Phase.SETTLED && enabled;
        }

        public Status settled() {
            return new Status(Phase.SETTLED, enabled, modifiedMillis, dueMillis);
        }

        /** Returns the State of the API. */
        public String label() {
            return switch (phase) {
                case CREATING -> "Creating";
                case UPDATING -> "Updating";
                case SWITCHING -> enabled ? "Enabling" : "Disabling";
                case SETTLED -> enabled ? "Enabled" : "Disabled";
                case DELETING -> "Deleting";
            };
        }
    }

    public enum Phase {
        CREATING,
        UPDATING,
        SWITCHING,
        SETTLED,
        DELETING
    }

    public Trigger with(StreamReference changed) {
        return new Trigger(
                arn,
                new Input(changed, input.consumer(), input.startingPosition(), input.startMillis()),
                settings,
                status,
                lastResult,
                tags);
    }

    public Trigger with(TriggerSettings changed) {
        return new Trigger(arn, input, changed, status, lastResult, tags);
    }

    public Trigger with(Status changed) {
        return new Trigger(arn, input, settings, changed, lastResult, tags);
    }

    public Trigger withResult(String changed) {
        return new Trigger(arn, input, settings, status, changed, tags);
    }

    public Trigger withTags(NavigableMap<String, String> changed) {
        return new Trigger(arn, input, settings, status, lastResult, changed);
    }

    /** A trigger has no name of its own, so people know it by its stream and its function, as in {@code orders->ship}. */
    public String title() {
        return input.source().stream().name() + "->" + settings.functionArn().name();
    }

    public JobName jobName() {
        return JobName.of(arn.toString(), "trigger", title());
    }
}
