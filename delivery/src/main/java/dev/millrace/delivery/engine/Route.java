package dev.millrace.delivery.engine;

import org.jspecify.annotations.Nullable;

/**
 * The way that a delivery's records take. It may change between any two steps.
 *
 * @param stage null if records go to the sink as they are
 */
public record Route(@Nullable Processor stage, Buffering buffering, Sink sink) {
    /** How records wait in the feed. */
    Buffering intake() {
        return stage == null ? buffering : stage.buffering();
    }
}
