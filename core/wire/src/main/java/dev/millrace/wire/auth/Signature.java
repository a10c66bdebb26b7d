package dev.millrace.wire.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.base.Digests;
import dev.millrace.wire.http.BodyCheck;
import dev.millrace.wire.http.Request;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** The check of one request's SigV4 signature, with those of its chunks if it has any. */
final class Signature {
    private static final String UNSIGNED_PAYLOAD = "UNSIGNED-PAYLOAD";
    private static final String UNSIGNED_CHUNKS = "STREAMING-UNSIGNED-PAYLOAD-TRAILER";
    private static final String SIGNED_CHUNKS = "STREAMING-" + SigV4Authorization.ALGORITHM + "-PAYLOAD";
    private static final String TRAILER_SIGNATURE = "x-amz-trailer-signature";
    private static final String HASH_OF_NOTHING = Hashes.sha256Hex("");

    private final Request request;
    private final SigV4Authorization authorization;
    private final ErrorDialect dialect;
    private final byte[] key;

    // Each chunk's signature covers the one before it.
    private String previous = "";

    Signature(Request request, SigV4Authorization authorization, ErrorDialect dialect, byte[] key) {
        this.request = request;
        this.authorization = authorization;
        this.dialect = dialect;
        this.key = key;
    }

    static byte[] keyOf(String secret, SigV4Authorization.CredentialScope scope) {
        byte[] key = ("AWS4" + secret).getBytes(UTF_8);
        for (String part : List.of(scope.day(), scope.region(), scope.service(), scope.terminator())) {
            key = Hashes.hmac(key, part);
        }
        return key;
    }

    void verify() {
        requireVitalHeadersSigned();
        // Only S3 lets the caller supply the hash of the body.
        String payloadHash = dialect == ErrorDialect.S3 ? announcedHash() : hashOfBody();
        expect(
                authorization.signature(),
                SigV4Authorization.ALGORITHM,
                Hashes.sha256Hex(CanonicalRequest.of(request, authorization, dialect, payloadHash)));
        if (dialect == ErrorDialect.S3) {
            verifyBody(payloadHash);
        }
    }

    /** Otherwise an intercepted request could be replayed as another operation, or to another server. */
    private void requireVitalHeadersSigned() {
        Set<String> signed = new HashSet<>(authorization.signedHeaders());
        // Repeats are refused: a large header that is named many times would be hashed that many times.
        if (signed.size() < authorization.signedHeaders().size()
                || !signed.stream().allMatch(name -> name.equals(name.toLowerCase(Locale.ROOT)))) {
            throw SigV4Authorization.incomplete("SignedHeaders must name each header once, in lower case.");
        }
        if (!signed.contains("host") && !signed.contains(CanonicalRequest.AUTHORITY)) {
            throw SigV4Authorization.incomplete(
                    "'Host' or ':authority' must be a 'SignedHeader' in the AWS Authorization.");
        }
        for (Map.Entry<String, String> header : request.headers()) {
            String name = header.getKey().toLowerCase(Locale.ROOT);
            boolean vital = dialect == ErrorDialect.S3
                    ? name.startsWith("x-amz-") && !name.equals(ContentHash.HEADER)
                    : name.equals("x-amz-target");
            if (vital && !signed.contains(name)) {
                throw SigV4Authorization.incomplete(
                        "The header " + name + " is present in the request, and must be signed.");
            }
        }
    }

    private String announcedHash() {
        String announced = request.header(ContentHash.HEADER);
        if (announced != null) {
            return announced;
        }
        return authorization.life() != null ? UNSIGNED_PAYLOAD : hashOfBody();
    }

    private void verifyBody(String announced) {
        if (announced.startsWith(SIGNED_CHUNKS)) {
            request.checkBody(new SignedChunks(announced.endsWith("-TRAILER")));
        } else if (!announced.equals(UNSIGNED_PAYLOAD) && !announced.equals(UNSIGNED_CHUNKS)) {
            request.checkBody(new ContentHash(announced));
        }
    }

    private final class SignedChunks implements BodyCheck {
        private final boolean hasTrailers;
        private final MessageDigest digest = Digests.newSha256();
        private final AwsChunks chunks = new AwsChunks(this::endChunk);

        SignedChunks(boolean hasTrailers) {
            this.hasTrailers = hasTrailers;
        }

        @Override
        public void update(ByteBuffer piece) {
            for (ByteBuffer content; (content = chunks.nextContent(piece)) != null; ) {
                digest.update(content);
            }
        }

        private void endChunk(String signature) {
            expect(
                    signature,
                    SigV4Authorization.ALGORITHM + "-PAYLOAD",
                    previous + "\n" + HASH_OF_NOTHING + "\n" + HexFormat.of().formatHex(digest.digest()));
        }

        @Override
        public void finish() {
            Map<String, String> trailers = chunks.finish();
            if (hasTrailers || !trailers.isEmpty()) {
                String signature = requireNonNullElse(trailers.remove(TRAILER_SIGNATURE), "");
                StringBuilder lines = new StringBuilder();
                trailers.forEach((name, value) ->
                        lines.append(name).append(':').append(value).append('\n'));
                expect(
                        signature,
                        SigV4Authorization.ALGORITHM + "-TRAILER",
                        previous + "\n" + Hashes.sha256Hex(lines.toString()));
            }
        }
    }

    static Refusal mismatch() {
        return new Refusal(
                Refusal.Kind.WRONG_SIGNATURE,
                "The request signature we calculated does not match the signature you provided. Check your AWS Secret Access Key and signing method.");
    }

    private void expect(String given, String algorithm, String content) {
        String expected = HexFormat.of()
                .formatHex(Hashes.hmac(
                        key,
                        algorithm + "\n" + authorization.time() + "\n"
                                + authorization.scope().withoutKey() + "\n" + content));
        if (!Hashes.isSame(given, expected)) {
            throw mismatch();
        }
        previous = expected;
    }

    private String hashOfBody() {
        return Hashes.sha256Hex(request.body().nioBuffer());
    }
}
