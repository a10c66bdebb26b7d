package dev.millrace.channels.model;

import dev.millrace.base.Arn;
import dev.millrace.streams.dependents.Tagged;
import java.time.InstantSource;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import software.amazon.awssdk.services.kinesis.model.ChannelStatus;

/** A channel, as the tag operations see it. */
record ChannelTags(Channels channels, ChannelArn channel, InstantSource clock) implements Tagged {
    @Override
    public Arn arn() {
        return channel.arn();
    }

    @Override
    public SortedMap<String, String> tags() {
        return channels.require(channel).tags();
    }

    @Override
    public void changeTags(Consumer<Map<String, String>> change) {
        channels.update(channel, (current, transaction) -> {
            ChannelStatus status = current.phase().status();
            if (status == ChannelStatus.CREATING || status == ChannelStatus.DELETING) {
                throw current.notActive(clock.millis());
            }
            SortedMap<String, String> tags = new TreeMap<>(current.tags());
            change.accept(tags);
            return current.withTags(tags);
        });
    }
}
