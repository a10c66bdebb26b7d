package dev.millrace.wire.http;

/**
 * Decides when a client has stalled. A very slow transfer counts as a stall, and the time-out is shorter while the
 * client holds scarce memory.
 */
final class StallDetector {
    private static final int MIN_BYTES = 1 << 10;
    private static final int MIN_BYTES_WHEN_SCARCE = 64 << 10;
    private static final int TIMEOUT_SECONDS_WHEN_SCARCE = 2;

    private Phase phase = Phase.HEAD;
    private long movedBytes;
    private int owedBytes;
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

    /** Notes the size of the reply, or of the piece of a reply, that the client must now read. */
    void owe(int bytes) {
        owedBytes = bytes;
    }

    /**
     * Whether the unread reply is large. Dropping a small reply, such as an acknowledgement, would free next to
     * nothing.
     */
    boolean owesMuch() {
        return (phase == Phase.REPLY || phase == Phase.STREAM) && owedBytes > MIN_BYTES_WHEN_SCARCE;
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
        return ++quietSeconds >= (holdsScarceMemory ? TIMEOUT_SECONDS_WHEN_SCARCE : phase.timeoutSeconds());
    }
}
