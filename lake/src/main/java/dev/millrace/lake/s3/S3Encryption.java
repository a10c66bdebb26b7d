package dev.millrace.lake.s3;

import dev.millrace.access.keys.KeyName;
import dev.millrace.access.keys.MasterKey;
import dev.millrace.lake.buckets.BucketRights;
import dev.millrace.wire.http.Response;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The headers of server-side encryption. Only SSE-KMS is served. */
final class S3Encryption {
    private static final String ALGORITHM = "x-amz-server-side-encryption";
    private static final String KEY_ID = ALGORITHM + "-aws-kms-key-id";

    private static final String KMS = "aws:kms";

    static final List<String> HEADERS = List.of(ALGORITHM, KEY_ID);

    private S3Encryption() {}

    /** Returns the key that a write asks for, if it asks for one and its caller may use it. */
    static @Nullable MasterKey keyOf(S3Request request, BucketRights rights) throws IOException {
        String algorithm = request.headers().get(ALGORITHM);
        String keyId = request.headers().get(KEY_ID);
        if (algorithm == null) {
            if (keyId != null) {
                throw S3Errors.invalidArgument(KEY_ID + " needs the header " + ALGORITHM + ": " + KMS + ".");
            }
            return null;
        }
        if (!algorithm.equals(KMS)) {
            throw S3Errors.notImplemented("Server-side encryption other than " + KMS);
        }
        return rights.keyToEncryptWith(keyId == null ? KeyName.OF_S3 : keyId);
    }

    static Response describe(Response response, @Nullable MasterKey key) {
        return key == null
                ? response
                : response.with(ALGORITHM, KMS).with(KEY_ID, key.name().text());
    }
}
