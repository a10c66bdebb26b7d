package dev.millrace.delivery.spi;

import java.time.Instant;
import java.util.Comparator;
import java.util.List;

/**
 * The records of a batch that a sink commits at once: a task's parts, or one request out of a part.
 *
 * @param id is the same at each attempt, and no other slice has it
 * @param request counts the requests of a part from 0. It is 0 if the sink takes no requests.
 */
public record Slice(Batch batch, String id, List<Batch.Part> parts, int request) {
    /** Returns when the oldest record of its parts arrived. */
    public Instant time() {
        return parts.stream()
                .map(Batch.Part::time)
                .min(Comparator.naturalOrder())
                .orElseThrow();
    }
}
