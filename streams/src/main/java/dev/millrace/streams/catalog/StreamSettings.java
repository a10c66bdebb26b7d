package dev.millrace.streams.catalog;

import software.amazon.awssdk.services.kinesis.model.StreamMode;

/** What the owner of a stream can choose, besides its shards. This is a stored format. */
public record StreamSettings(StreamMode mode, Retention retention, int maxRecordKib) {
    public static final int DEFAULT_MAX_RECORD_KIB = 1024;

    public StreamSettings withRetention(Retention changed) {
        return new StreamSettings(mode, changed, maxRecordKib);
    }
}
