package dev.millrace.delivery.engine;

import dev.millrace.delivery.activity.BatchStats;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/**
 * What this node remembers between its attempts at one batch.
 *
 * @param batch the id of its intent
 * @param finished the parts that are known to be delivered. A replay finds that out again if this is lost.
 */
record Attempts(UUID batch, Set<String> finished, BatchStats ledger) {
    static Attempts at(UUID batch) {
        return new Attempts(batch, ConcurrentHashMap.newKeySet(), new BatchStats());
    }

    /** Returns the name that a part has outside the checkpoint. */
    String idOf(String partId) {
        return batch + "/" + partId;
    }

    /** Takes back what was noted of a part that has expired. */
    void forget(String partId) {
        ledger.forget(idOf(partId));
    }
}
