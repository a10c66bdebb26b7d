package dev.millrace.delivery.activity;

import java.util.Set;
import java.util.UUID;

/**
 * What this node remembers between its attempts at one batch.
 *
 * @param finished the parts that are known to be delivered, by their ids in the checkpoint. After a restart, the sinks find that out again.
 */
public record BatchProgress(UUID batch, Set<String> finished, BatchStats stats) {
    /** Returns the id that a part has outside the checkpoint, where it must differ from the parts of all other batches. */
    public String idOf(String partId) {
        return batch + "/" + partId;
    }
}
