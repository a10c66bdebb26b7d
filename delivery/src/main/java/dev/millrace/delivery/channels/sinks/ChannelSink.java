package dev.millrace.delivery.channels.sinks;

import dev.millrace.delivery.engine.Sink;
import dev.millrace.lake.UnusableDestinationException;
import java.io.IOException;

/** A channel's destination. An {@link UnusableDestinationException} from it ends the channel. */
public interface ChannelSink extends Sink {
    /** Makes the destination ready for the first batch. Safe to repeat. */
    void prepare() throws IOException;
}
