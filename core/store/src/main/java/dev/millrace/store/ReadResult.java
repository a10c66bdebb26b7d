package dev.millrace.store;

/**
 * Where and why a read stopped.
 *
 * @param next the position from which another read goes on without gap or repeat
 */
public record ReadResult(long next, Stop stop) {
    public enum Stop {
        /** At least one more record is there. */
        MORE,
        /** Nothing more is there yet. */
        CAUGHT_UP,
        /** Nothing more will ever be there. */
        SEALED
    }
}
