package dev.millrace.firehose.destinations;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.millrace.base.json.Jackson;
import dev.millrace.firehose.model.BucketSettings;
import dev.millrace.firehose.model.Configuration;
import dev.millrace.firehose.model.Settings;
import dev.millrace.store.StoreException;

/**
 * The settings that all attempts at a batch use, so that each gives the same objects under the same keys. This is a stored format.
 *
 * @param bucket the settings of the destination's bucket
 * @param pinned what {@link Destination#pin} gave
 */
public record PinnedConfig(
        String type, long version, long bufferBytes, boolean delimits, Settings bucket, Settings pinned) {
    public static PinnedConfig parse(String json) {
        try {
            return Jackson.mapper().readValue(json, PinnedConfig.class);
        } catch (JsonProcessingException e) {
            throw new StoreException("Cannot read the pinned settings of a batch", e);
        }
    }

    public String toJson() {
        return Jackson.mapper().valueToTree(this).toString();
    }

    /** Whether a later configuration has the same type and the same bucket. */
    public boolean isFor(Configuration current) {
        return type.equals(current.type())
                && bucket.as(BucketSettings.class)
                        .bucketArn()
                        .equals(current.bucket().bucketArn());
    }
}
