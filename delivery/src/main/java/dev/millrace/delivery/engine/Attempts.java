package dev.millrace.delivery.engine;

import dev.millrace.delivery.activity.DeliveryActivity;
import dev.millrace.delivery.activity.Ledger;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * What this node remembers between its attempts at one batch.
 *
 * @param finished the parts that are known to be delivered. A replay finds that out again if this is lost.
 */
record Attempts(Set<String> finished, Ledger ledger, DeliveryActivity activity) {
    static Attempts none(DeliveryActivity activity) {
        return new Attempts(ConcurrentHashMap.newKeySet(), new Ledger(), activity);
    }
}
