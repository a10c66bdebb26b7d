package dev.millrace.wire.http;

/** Decides when a client has stalled. A trickle counts as a stall, and sooner so while it holds scarce memory. */
final class Progress {
    private static final int MIN_BYTES = 1 << 10;
    private static final int MIN_BYTES_WHEN_SCARCE = 64 << 10;
    private static final int PATIENCE_SECONDS_WHEN_SCARCE = 2;

    private Phase phase = Phase.HEAD;
    private long movedBytes;
    private int quietSeconds;

    Phase phase() {
        return phase;
    }

    void enter(Phase next) {
        if (next != phase) {
            phase = next;
            movedBytes = 0;
            quietSeconds = 0;
        }
    }

    void moved(int bytes) {
        movedBytes += bytes;
    }

    /** Call once a second. */
    boolean tickAndCheckStalled(boolean holdsScarceMemory) {
        if (movedBytes >= (holdsScarceMemory ? MIN_BYTES_WHEN_SCARCE : MIN_BYTES)) {
            movedBytes = 0;
            quietSeconds = 0;
            return false;
        }
        return ++quietSeconds >= (holdsScarceMemory ? PATIENCE_SECONDS_WHEN_SCARCE : phase.patienceSeconds());
    }
}
