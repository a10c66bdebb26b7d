package dev.millrace.channels.model;

import dev.millrace.delivery.kinesis.StreamReference;
import dev.millrace.delivery.scheduling.JobName;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.wire.AwsException;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.kinesis.model.ChannelStatus;
import software.amazon.awssdk.services.kinesis.model.RecordFormatType;

/** A channel's description. Its checkpoint and its copy of the schema are stored separately. This is a stored format. */
public record Channel(
        ChannelArn arn, Definition definition, Options options, Phase phase, SortedMap<String, String> tags) {
    /** The settings that never change, so that a replayed batch is written exactly as it was the first time. */
    public record Definition(String name, long createdMillis, String roleArn, Input input, Destination destination) {}

    public record Input(
            StreamReference source,
            long streamCreatedMillis,
            RecordFormatType format,
            @Nullable String schemaArn) {}

    /** What UpdateChannel changes. */
    public record Options(int freshnessSeconds, Logging logging) {}

    public record Logging(
            boolean enabled,
            @Nullable String group,
            @Nullable String stream) {}

    /**
     * The channel's status.
     *
     * @param dueMillis when CREATING, UPDATING or DELETING may end
     * @param neverActive whether DELETING began before the destination was prepared. It is new in version 2.
     */
    public record Phase(
            ChannelStatus status, long dueMillis, @Nullable String reason, boolean neverActive) {
        public static final Phase ACTIVE = new Phase(ChannelStatus.ACTIVE, 0, null);

        public Phase(ChannelStatus status, long dueMillis, @Nullable String reason) {
            this(status, dueMillis, reason, false);
        }

        public Phase deleting(long due) {
            return new Phase(ChannelStatus.DELETING, due, null, status == ChannelStatus.CREATING);
        }
    }

    /** An update takes effect at once, so UPDATING ends by time alone, without a write. */
    public ChannelStatus statusAt(long nowMillis) {
        return phase.status() == ChannelStatus.UPDATING && nowMillis >= phase.dueMillis()
                ? ChannelStatus.ACTIVE
                : phase.status();
    }

    public StreamReference source() {
        return definition.input().source();
    }

    public AwsException notActive(long nowMillis) {
        return KinesisErrors.inUse("Channel " + definition.name() + " under account "
                + arn.scope().account() + " not ACTIVE, instead in state " + statusAt(nowMillis) + ".");
    }

    public Channel with(Phase changed) {
        return new Channel(arn, definition, options, changed, tags);
    }

    public Channel with(Options changed) {
        return new Channel(arn, definition, changed, phase, tags);
    }

    Channel withTags(SortedMap<String, String> changed) {
        return new Channel(arn, definition, options, phase, changed);
    }

    public JobName jobName() {
        return JobName.of(arn.toString(), "channel", definition.name());
    }
}
