package dev.millrace.lake.s3;

import dev.millrace.lake.Digests;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.auth.AwsChunks;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.checksums.DefaultChecksumAlgorithm;
import software.amazon.awssdk.checksums.SdkChecksum;

/** The content of an upload: taken out of AWS's chunks, if it came in them, and compared with its checksums. */
final class Payload {
    private static final String CHECKSUM = "x-amz-checksum-";
    private static final Set<String> NOT_CHECKSUMS = Set.of("algorithm", "type", "mode");
    private static final Set<String> OF_THE_SDK = Set.of("crc32", "crc32c", "sha1", "sha256", "sha512");

    private Payload() {}

    static byte[] of(S3Request request) {
        Map<String, String> headers = new HashMap<>(request.headers());
        boolean chunked = AwsChunks.isAnnouncedBy(headers.getOrDefault("x-amz-content-sha256", ""));
        byte[] content = chunked ? unchunk(Unpooled.wrappedBuffer(request.body()), headers) : request.body();
        headers.forEach((name, expected) -> {
            byte[] actual = checksum(name, content);
            if (actual != null && !Base64.getEncoder().encodeToString(actual).equals(expected)) {
                throw new AwsException(
                        400, "BadDigest", "The " + name + " you specified did not match what we received.");
            }
        });
        return content;
    }

    static String etagOf(byte[] content) {
        return '"' + HexFormat.of().formatHex(Digests.named("MD5").digest(content)) + '"';
    }

    private static byte @Nullable [] checksum(String header, byte[] content) {
        if (header.equals("content-md5")) {
            return Digests.named("MD5").digest(content);
        }
        if (!header.startsWith(CHECKSUM) || NOT_CHECKSUMS.contains(header.substring(CHECKSUM.length()))) {
            return null;
        }
        String algorithm = header.substring(CHECKSUM.length());
        if (algorithm.equals("crc64nvme")) {
            return Crc64Nvme.of(content);
        }
        if (!OF_THE_SDK.contains(algorithm)) {
            throw S3Errors.notImplemented(header);
        }
        SdkChecksum checksum =
                SdkChecksum.forAlgorithm(DefaultChecksumAlgorithm.fromValue(algorithm.toUpperCase(Locale.ROOT)));
        checksum.update(content);
        return checksum.getChecksumBytes();
    }

    private static byte[] unchunk(ByteBuf body, Map<String, String> trailers) {
        ByteBuffer content = ByteBuffer.allocate(body.readableBytes());
        trailers.putAll(AwsChunks.read(body, (chunk, signature) -> content.put(chunk)));
        return Arrays.copyOf(content.array(), content.position());
    }
}
