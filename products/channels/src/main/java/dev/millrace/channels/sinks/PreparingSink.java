package dev.millrace.channels.sinks;

import dev.millrace.delivery.engine.Batch;
import dev.millrace.delivery.engine.Sink;
import java.io.IOException;

/** The sink of a channel that was deleted before it became ACTIVE. It prepares the destination only if a record needs it. */
public record PreparingSink(ChannelSink sink) implements Sink {
    @Override
    public void deliver(Batch batch) throws IOException {
        sink.prepare();
        sink.deliver(batch);
    }

    @Override
    public void abandon(Batch batch) throws IOException {
        sink.abandon(batch);
    }
}
