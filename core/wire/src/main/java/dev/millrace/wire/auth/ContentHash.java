package dev.millrace.wire.auth;

import dev.millrace.base.Digests;
import dev.millrace.wire.http.BodyCheck;
import dev.millrace.wire.http.Request;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.regex.Pattern;

/** Compares the body of a request to S3 with the SHA-256 that the request gives for it. */
final class ContentHash implements BodyCheck {
    static final String HEADER = "x-amz-content-sha256";

    private static final Pattern HASH = Pattern.compile("[0-9a-f]{64}");

    private final String announced;
    private final MessageDigest digest = Digests.newSha256();

    ContentHash(String announced) {
        this.announced = announced;
    }

    /** For requests whose signature is not SigV4, or is not checked. */
    static void checkIfGiven(Request request) {
        String announced = request.header(HEADER);
        if (announced != null && HASH.matcher(announced).matches()) {
            request.checkBody(new ContentHash(announced));
        }
    }

    @Override
    public void update(ByteBuffer piece) {
        digest.update(piece);
    }

    @Override
    public void finish() {
        if (!announced.equals(HexFormat.of().formatHex(digest.digest()))) {
            throw new Refusal(
                    Refusal.Kind.WRONG_BODY, "The provided '" + HEADER + "' header does not match what was computed.");
        }
    }
}
