package dev.millrace.lake.buckets;

import org.jspecify.annotations.Nullable;

/** What an S3 service is told with each object. Local buckets have no owners, storage classes or keys. */
public record WriteOptions(
        @Nullable String expectedOwner,
        @Nullable String storageClass,
        @Nullable String kmsKeyId) {
    public static final WriteOptions NONE = new WriteOptions(null, null, null);
}
