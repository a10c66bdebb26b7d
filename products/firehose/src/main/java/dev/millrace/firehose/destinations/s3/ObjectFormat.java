package dev.millrace.firehose.destinations.s3;

import dev.millrace.firehose.model.BucketSettings;
import dev.millrace.firehose.model.FirehoseArn;
import dev.millrace.firehose.model.Settings;
import dev.millrace.firehose.output.Bucket;
import org.jspecify.annotations.Nullable;

/** What a batch's objects are: its records as they came, or converted if {@code conversion} is not null. */
record ObjectFormat(String extension, @Nullable Conversion conversion) {
    static ObjectFormat of(Settings settings, Bucket bucket, FirehoseArn stream) {
        Conversion conversion = Conversion.of(settings, stream).orElse(null);
        String chosen = settings.as(BucketSettings.class).fileExtension();
        if (!chosen.isEmpty()) {
            return new ObjectFormat(chosen, conversion);
        }
        return new ObjectFormat(
                conversion == null ? bucket.compression().extension() : conversion.extension(), conversion);
    }
}
