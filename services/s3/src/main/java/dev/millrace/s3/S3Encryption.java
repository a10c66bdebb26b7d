package dev.millrace.s3;

import dev.millrace.access.buckets.BucketRights;
import dev.millrace.access.buckets.ObjectKeys;
import dev.millrace.access.keys.KeyName;
import dev.millrace.access.keys.MasterKey;
import dev.millrace.access.keys.WrappedKey;
import dev.millrace.objects.local.LocalBuckets;
import dev.millrace.wire.http.Response;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * How an object is encrypted, and the headers that say so.
 *
 * @param key null for a plain object
 * @param isSseS3 whether it is reported as {@code AES256}, which uses the AWS managed key
 */
record S3Encryption(@Nullable MasterKey key, boolean isSseS3) {
    static final S3Encryption NONE = new S3Encryption(null, false);
    private static final String SSE_S3 = "AES256";
    private static final String ALGORITHM = "x-amz-server-side-encryption";
    private static final String KEY_ID = ALGORITHM + "-aws-kms-key-id";

    private static final String KMS = "aws:kms";

    static final List<String> HEADERS = List.of(ALGORITHM, KEY_ID);

    /** Returns what a write asks for, if its caller may use the key. */
    static S3Encryption askedBy(S3Request request) throws IOException {
        BucketRights rights = request.rights();
        String algorithm = request.headers().get(ALGORITHM);
        String keyId = request.headers().get(KEY_ID);
        if (KMS.equals(algorithm)) {
            return new S3Encryption(rights.keyToEncryptWith(keyId == null ? KeyName.OF_S3 : keyId), false);
        }
        if (algorithm != null && !algorithm.equals(SSE_S3)) {
            throw S3Errors.notImplemented("Server-side encryption other than " + KMS + " and " + SSE_S3);
        }
        if (keyId != null) {
            throw S3Errors.invalidArgument(KEY_ID + " needs the header " + ALGORITHM + ": " + KMS + ".");
        }
        return algorithm == null ? NONE : sseS3(rights);
    }

    static S3Encryption of(LocalBuckets.Opened opened) throws IOException {
        MasterKey key =
                ObjectKeys.wrappedKeyOf(opened.file()).map(WrappedKey::master).orElse(null);
        return key == null
                ? NONE
                : new S3Encryption(key, SSE_S3.equals(opened.object().headers().get(ALGORITHM)));
    }

    private static S3Encryption sseS3(BucketRights rights) throws IOException {
        return new S3Encryption(rights.keyToEncryptWith(KeyName.OF_S3), true);
    }

    /** A copy that asks for no encryption gets S3's default if its source is encrypted, so that it is not stored in clear. */
    S3Encryption forCopyOf(CopySource source, BucketRights rights) throws IOException {
        return key == null && source.isEncrypted() ? sseS3(rights) : this;
    }

    boolean isSseKms() {
        return key != null && !isSseS3;
    }

    /**
     * Returns the headers to store with an object. It replaces the encryption header that a copy got from its source.
     */
    Map<String, String> storedWith(Map<String, String> headers) {
        Map<String, String> stored = new TreeMap<>(headers);
        stored.compute(ALGORITHM, (name, ofSource) -> isSseS3 ? SSE_S3 : null);
        return stored;
    }

    Response describe(Response response) {
        if (key == null) {
            return response;
        }
        return isSseS3
                ? response.with(ALGORITHM, SSE_S3)
                : response.with(ALGORITHM, KMS).with(KEY_ID, key.name().text());
    }
}
