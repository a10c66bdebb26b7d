package dev.millrace.iceberg.tables;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.millrace.base.DestinationException;
import dev.millrace.base.metrics.Amount;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.util.JsonUtil;
import org.jspecify.annotations.Nullable;

/**
 * A writer's last commit to a table, as JSON in a table property. Unlike a snapshot's summary, a property survives
 * compaction and snapshot expiry by other engines. This is a stored format.
 *
 * @param batchNumber only shows that the table is ahead of a checkpoint, because numbers repeat after a restore
 * @param givenUp whether the commit has no rows, and was made only to fence the batch's other attempts
 * @param refused the batch's records that went to the error output, so that a replay can count them
 */
record CommitMarker(AttemptId attempt, long batchNumber, boolean givenUp, Map<String, Amount> refused) {
    /** Returns the marker of a managed table that has no batch yet. */
    static CommitMarker ofNewTable() {
        return new CommitMarker(AttemptId.next(new UUID(0, 0), "0"), 0, false, Map.of());
    }

    static String property(UUID writer, String name) {
        return "millrace.delivery." + writer + "." + name;
    }

    static @Nullable CommitMarker of(UUID writer, Map<String, String> properties) throws DestinationException {
        String json = properties.get(propertyOf(writer));
        try {
            CommitMarker marker = json == null ? null : JsonUtil.mapper().readValue(json, CommitMarker.class);
            if (marker == null
                    || (marker.attempt != null && marker.attempt.batch() != null && marker.refused != null)) {
                return marker;
            }
            throw new DestinationException("The table's property " + propertyOf(writer) + " is incomplete");
        } catch (JsonProcessingException e) {
            throw new DestinationException("Cannot read the table's property " + propertyOf(writer), e);
        }
    }

    Map<String, String> asProperty(UUID writer) {
        return Map.of(propertyOf(writer), JsonUtil.mapper().valueToTree(this).toString());
    }

    private static String propertyOf(UUID writer) {
        return property(writer, "last-commit");
    }
}
