package dev.millrace.channels.sinks;

import dev.millrace.base.UnusableDestinationException;
import dev.millrace.delivery.engine.Sink;
import java.io.IOException;

/** A channel's destination. */
public interface ChannelSink extends Sink {
    /** Makes the destination ready for the first batch. Safe to repeat. An {@link UnusableDestinationException} fails the channel. */
    void prepare() throws IOException;

    /** Whether its own work on one batch may keep a thread busy for many minutes. */
    default boolean isSlow() {
        return false;
    }
}
