package dev.millrace.acceptance.soak;

import java.util.BitSet;

/** What the producers were told. No event is sent twice, so a second copy anywhere is the server's. */
final class Acknowledgements {
    private final BitSet acknowledged = new BitSet();
    private final BitSet inDoubt = new BitSet();
    private int throttled;

    synchronized void acknowledge(Event event) {
        acknowledged.set(event.id());
    }

    /** The put failed in such a way that the event may have been stored. */
    synchronized void doubt(Event event) {
        inDoubt.set(event.id());
    }

    synchronized void throttle() {
        throttled++;
    }

    synchronized BitSet acknowledged() {
        return (BitSet) acknowledged.clone();
    }

    synchronized BitSet inDoubt() {
        return (BitSet) inDoubt.clone();
    }

    @Override
    public synchronized String toString() {
        return "%,d acknowledged, %,d in doubt, %,d throttled"
                .formatted(acknowledged.cardinality(), inDoubt.cardinality(), throttled);
    }
}
