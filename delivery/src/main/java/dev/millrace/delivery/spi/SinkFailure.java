package dev.millrace.delivery.spi;

import dev.millrace.base.Reason;

/**
 * A failure of the destination that uses up the retry time.
 *
 * @param error what the error output says of each record if the engine gives up
 * @param reason what the log and the delivery's status say
 */
public record SinkFailure(Kind kind, RecordError error, Reason reason) {
    public enum Kind {
        /** The whole batch waits for the next try. */
        OUTAGE,
        /** Only this task waits, and the batch's other tasks go on. */
        ISOLATED,
        /** Waiting would not help, so the engine gives up at once. */
        PERMANENT
    }
}
