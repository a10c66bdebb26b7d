package dev.millrace.objects;

import org.jspecify.annotations.Nullable;

/**
 * The options of one write. Local buckets apply only the KMS key and the content encoding.
 *
 * @param acl the name of a canned ACL
 */
public record WriteOptions(
        @Nullable String expectedOwner,
        @Nullable String storageClass,
        @Nullable String kmsKeyId,
        @Nullable String contentEncoding,
        @Nullable String acl) {
    public static final WriteOptions NONE = new WriteOptions(null, null, null);

    public WriteOptions(@Nullable String expectedOwner, @Nullable String storageClass, @Nullable String kmsKeyId) {
        this(expectedOwner, storageClass, kmsKeyId, null, null);
    }
}
