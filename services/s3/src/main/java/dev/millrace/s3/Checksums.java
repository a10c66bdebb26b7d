package dev.millrace.s3;

import static java.util.stream.Collectors.toSet;

import dev.millrace.base.Digests;
import dev.millrace.wire.AwsException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.Collection;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import software.amazon.awssdk.checksums.DefaultChecksumAlgorithm;
import software.amazon.awssdk.checksums.SdkChecksum;

/** Computes the checksums that a request declares while its content streams by, and verifies them. */
final class Checksums {
    private static final String PREFIX = "x-amz-checksum-";
    private static final String MD5 = "content-md5";

    private static final Set<String> NOT_CHECKSUMS = Set.of("algorithm", "type", "mode");
    private static final Set<String> SDK_ALGORITHMS = Set.of("crc32", "crc32c", "sha1", "sha256", "sha512");

    private final Map<String, Accumulator> byHeader = new HashMap<>();

    private record Accumulator(Consumer<ByteBuffer> update, Supplier<byte[]> finish) {}

    /** Takes the names of all headers, and starts a checksum for each that declares one. */
    Checksums(Collection<String> headers) {
        headers.stream().filter(Checksums::isChecksum).forEach(name -> byHeader.put(name, start(name)));
    }

    /** Returns those headers of CompleteMultipartUpload that are checksums of the content, and not of the parts' checksums. */
    static Map<String, String> ofWholeObject(Map<String, String> headers) {
        boolean whole = "FULL_OBJECT".equals(headers.get(PREFIX + "type"));
        Map<String, String> checksums = new HashMap<>(headers);
        checksums.keySet().removeIf(name -> !name.startsWith(whole ? PREFIX : PREFIX + "crc64nvme"));
        return checksums;
    }

    /** Does not move the buffer's position. */
    void update(ByteBuffer content) {
        byHeader.values().forEach(accumulator -> accumulator.update().accept(content.duplicate()));
    }

    void verify(Map<String, String> headers) {
        if (!headers.keySet().stream()
                .filter(Checksums::isChecksum)
                .collect(toSet())
                .equals(byHeader.keySet())) {
            throw new AwsException(
                    400, "MalformedTrailerError", "The trailers are not those that x-amz-trailer announces.");
        }
        byHeader.forEach((name, accumulator) -> {
            if (!Base64.getEncoder().encodeToString(accumulator.finish().get()).equals(headers.get(name))) {
                throw new AwsException(
                        400, "BadDigest", "The " + name + " you specified did not match what we received.");
            }
        });
    }

    private static boolean isChecksum(String header) {
        return header.equals(MD5)
                || (header.startsWith(PREFIX) && !NOT_CHECKSUMS.contains(header.substring(PREFIX.length())));
    }

    private static Accumulator start(String header) {
        if (header.equals(MD5)) {
            MessageDigest md5 = Digests.newMd5();
            return new Accumulator(md5::update, md5::digest);
        }
        String algorithm = header.substring(PREFIX.length());
        if (algorithm.equals("crc64nvme")) {
            Crc64Nvme crc = new Crc64Nvme();
            return new Accumulator(crc::update, crc::finish);
        }
        if (!SDK_ALGORITHMS.contains(algorithm)) {
            throw S3Errors.notImplemented(header);
        }
        SdkChecksum checksum =
                SdkChecksum.forAlgorithm(DefaultChecksumAlgorithm.fromValue(algorithm.toUpperCase(Locale.ROOT)));
        return new Accumulator(checksum::update, checksum::getChecksumBytes);
    }
}
