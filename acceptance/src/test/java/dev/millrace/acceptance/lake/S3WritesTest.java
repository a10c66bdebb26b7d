package dev.millrace.acceptance.lake;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.harness.Refusals.assertS3Error;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Memory;
import dev.millrace.acceptance.harness.RawClient;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.ChecksumAlgorithm;
import software.amazon.awssdk.services.s3.model.CompleteMultipartUploadRequest;
import software.amazon.awssdk.services.s3.model.CopyObjectRequest;

/** Copies, conditional writes and large bodies in local buckets. */
class S3WritesTest {
    private static final byte[] LARGE = new byte[(17 << 20) + 3];

    private final Server server = Server.secured();
    private final S3Client s3 = server.s3();
    private final String bucket = "b-" + UUID.randomUUID();

    @BeforeAll
    static void fill() {
        new Random(1).nextBytes(LARGE);
    }

    @BeforeEach
    void createBucket() {
        s3.createBucket(request -> request.bucket(bucket));
    }

    @Test
    void aCopyKeepsOrReplacesTheHeadersAndObeysConditionsOnItsSource() {
        String etag = s3.putObject(
                        request -> request.bucket(bucket).key("from").metadata(Map.of("by", "put")),
                        RequestBody.fromString("text"))
                .eTag();

        copy("kept", request -> request.copySourceIfMatch(etag).metadata(Map.of("by", "copy")));
        copy("replaced", request -> request.metadataDirective("REPLACE").metadata(Map.of("by", "copy")));

        assertThat(List.of("kept", "replaced"))
                .map(key -> s3.headObject(request -> request.bucket(bucket).key(key)))
                .map(head -> head.metadata().get("by") + head.eTag())
                .containsExactly("put" + etag, "copy" + etag);
        assertThat(read("kept")).asString(UTF_8).isEqualTo("text");
        assertS3Error(412, "PreconditionFailed", () -> copy("to", request -> request.copySourceIfNoneMatch(etag)));
        assertS3Error(412, "PreconditionFailed", () -> copy("to", request -> request.copySourceIfMatch("\"other\"")));
        assertS3Error(404, "NoSuchKey", () -> copy("to", request -> request.sourceKey("../../format")));
        assertS3Error(404, "NoSuchBucket", () -> copy("to", request -> request.sourceBucket(".millrace")));
        assertS3Error(400, "InvalidRequest", () -> copy("from", request -> {}));
        assertS3Error(501, "NotImplemented", () -> copy("to", request -> request.tagging("a=b")));
    }

    @Test
    void aCopyNeedsTheRightToReadItsSource() {
        put("from", "secret");
        S3Client stranger = server.s3As("stranger");
        String own = bucket + "-own";
        stranger.createBucket(request -> request.bucket(own));
        String upload = stranger.createMultipartUpload(
                        request -> request.bucket(own).key("to"))
                .uploadId();

        assertS3Error(
                403,
                "AccessDenied",
                () -> stranger.copyObject(request -> request.sourceBucket(bucket)
                        .sourceKey("from")
                        .destinationBucket(own)
                        .destinationKey("to")));
        assertS3Error(
                403,
                "AccessDenied",
                () -> stranger.uploadPartCopy(request -> request.sourceBucket(bucket)
                        .sourceKey("from")
                        .destinationBucket(own)
                        .destinationKey("to")
                        .uploadId(upload)
                        .partNumber(1)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"put", "copy", "complete"})
    void ofWritersThatRaceOnAConditionOneWins(String operation) {
        assertS3Error(
                404, "NoSuchKey", () -> prepare(operation, "never", "\"other\"").run());

        String created = race(operation, null);
        String replaced = race(
                operation,
                s3.headObject(request -> request.bucket(bucket).key("k")).eTag());

        assertThat(replaced).isNotEqualTo(created);
    }

    @ParameterizedTest
    @EnumSource(names = {"CRC32", "SHA256"})
    void anObjectAndAPartMayBeLargerThanOtherBodies(ChecksumAlgorithm algorithm) {
        s3.putObject(
                request -> request.bucket(bucket).key("whole").checksumAlgorithm(algorithm),
                RequestBody.fromBytes(LARGE));
        s3.completeMultipartUpload(inOnePart("k", RequestBody.fromBytes(LARGE)).build());

        assertThat(Arrays.mismatch(read("whole"), LARGE)).isEqualTo(-1);
        assertThat(Arrays.mismatch(read("k"), LARGE)).isEqualTo(-1);
    }

    @Test
    void aCompletedUploadMustMatchTheChecksumOfItsWhole() {
        CompleteMultipartUploadRequest.Builder upload =
                inOnePart("k", RequestBody.fromString("123456789")).checksumType("FULL_OBJECT");

        assertS3Error(
                400,
                "BadDigest",
                () -> s3.completeMultipartUpload(
                        upload.checksumCRC32("AAAAAA==").build()));
        s3.completeMultipartUpload(upload.checksumCRC32("y/Q5Jg==").build());

        assertThat(read("k")).asString(UTF_8).isEqualTo("123456789");
    }

    @Test
    void aLargeUploadThatIsDeniedIsRefusedWithItsReason() {
        assertS3Error(
                403,
                "AccessDenied",
                () -> server.s3As("nobody")
                        .putObject(request -> request.bucket(bucket).key("k"), RequestBody.fromBytes(LARGE)));
    }

    /** The server without credentials takes requests that no SDK would send. */
    @ParameterizedTest
    @CsvSource({
        "Content-MD5, 1B2M2Y8AsgTpgAmY7PhCfg==, BadDigest",
        "x-amz-checksum-crc64nvme, AAAAAAAAAAA=, BadDigest",
        "x-amz-content-sha256, e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855, XAmzContentSHA256Mismatch",
        "x-amz-content-sha256, STREAMING-UNSIGNED-PAYLOAD-TRAILER, MalformedTrailerError",
        "x-amz-trailer, x-amz-checksum-crc32, BadDigest",
        "x-amz-decoded-content-length, 7, IncompleteBody",
        "x-amz-decoded-content-length, 5368709121, EntityTooLarge"
    })
    void aBodyThatIsNotAsAnnouncedIsNotPublished(String header, String value, String code) {
        Server open = Server.shared();
        open.s3().createBucket(request -> request.bucket(bucket));
        String chunks = "40000\r\n" + "x".repeat(0x40000) + "\r\n0\r\nx-amz-checksum-crc32:AAAAAA==\r\n\r\n";
        HttpRequest.Builder put = HttpRequest.newBuilder(open.endpoint().resolve("/" + bucket + "/k"))
                .PUT(HttpRequest.BodyPublishers.ofString(chunks))
                .header(header, value);
        if (header.equals("x-amz-trailer") || header.endsWith("-length")) {
            put.header("x-amz-content-sha256", "STREAMING-UNSIGNED-PAYLOAD-TRAILER");
        }

        assertThat(open.raw().send(put).http().body()).asString(UTF_8).contains("<Code>" + code + "</Code>");
        assertThat(Lakehouse.local(open).keys(bucket, "")).isEmpty();
    }

    @Test
    void uploadsThatAreCutOffLeaveNoFileAndFreeTheirPlaces() throws IOException {
        Server open = Server.shared();
        open.s3().createBucket(request -> request.bucket(bucket));
        String head = "PUT /" + bucket
                + "/k HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999999\r\nExpect: 100-continue\r\n\r\n";
        Path staging = open.data().resolve("buckets/.millrace/tmp");

        // That is more than may be under way at once.
        for (int upload = 0; upload < 260; upload++) {
            try (Socket client =
                    new Socket(InetAddress.getLoopbackAddress(), open.endpoint().getPort())) {
                client.getOutputStream().write(head.getBytes(UTF_8));
                assertThat(client.getInputStream().readNBytes(12))
                        .asString(UTF_8)
                        .isEqualTo("HTTP/1.1 100");
                client.getOutputStream().write(LARGE, 0, upload * 1000);
            }
        }

        eventually()
                .untilAsserted(() ->
                        assertThat(staging.toFile().listFiles(File::isFile)).isNullOrEmpty());
        assertThat(Lakehouse.local(open).keys(bucket, "")).isEmpty();
    }

    @Test
    @Tag("slow")
    void anObjectMayBeLargerThanTheServersMemoryOverEitherVersionOfHttp() {
        List<byte[]> pieces = Collections.nCopies(7, LARGE);
        try (Server small = Launch.on(Repository.newScratchDirectory())
                .withJvmOption("-Xmx96m")
                .withJvmOption(Memory.EXIT_WHEN_EXHAUSTED)
                .start()) {
            small.s3().createBucket(request -> request.bucket(bucket));
            for (HttpClient.Version version : HttpClient.Version.values()) {
                HttpResponse<byte[]> reply = RawClient.overTls(small, version)
                        .send(HttpRequest.newBuilder(small.tlsEndpoint().resolve("/" + bucket + "/" + version))
                                .PUT(HttpRequest.BodyPublishers.ofByteArrays(pieces)))
                        .http();

                assertThat(reply.version()).isEqualTo(version);
                assertThat(small.s3()
                                .headObject(request -> request.bucket(bucket).key(version.name()))
                                .contentLength())
                        .isEqualTo((long) pieces.size() * LARGE.length);
            }
        }
    }

    /** Returns what the winner wrote. Without an ETag to match, the writers ask that there be no object. */
    private String race(String operation, String etag) {
        List<String> texts =
                Stream.generate(() -> UUID.randomUUID().toString()).limit(6).toList();
        Map<String, Runnable> writes =
                texts.stream().collect(toMap(text -> text, text -> prepare(operation, text, etag)));
        Map<String, CompletableFuture<Throwable>> outcomes = new HashMap<>();
        writes.forEach((text, write) -> outcomes.put(
                text,
                CompletableFuture.supplyAsync(() -> catchThrowable(write::run), task -> new Thread(task).start())));

        List<String> winners =
                texts.stream().filter(text -> outcomes.get(text).join() == null).toList();

        assertThat(winners).containsExactly(new String(read("k"), UTF_8));
        outcomes.remove(winners.get(0));
        outcomes.values()
                .forEach(lost -> assertS3Error(412, "PreconditionFailed", () -> {
                    throw lost.join();
                }));
        return winners.get(0);
    }

    private Runnable prepare(String operation, String text, String match) {
        String noneMatch = match == null ? "*" : null;
        if (operation.equals("put")) {
            return () -> s3.putObject(
                    request -> request.bucket(bucket).key("k").ifMatch(match).ifNoneMatch(noneMatch),
                    RequestBody.fromString(text));
        }
        if (operation.equals("copy")) {
            put(text, text);
            return () ->
                    copy("k", request -> request.sourceKey(text).ifMatch(match).ifNoneMatch(noneMatch));
        }
        CompleteMultipartUploadRequest.Builder upload = inOnePart("k", RequestBody.fromString(text));
        return () -> s3.completeMultipartUpload(
                upload.ifMatch(match).ifNoneMatch(noneMatch).build());
    }

    private CompleteMultipartUploadRequest.Builder inOnePart(String key, RequestBody content) {
        String id = s3.createMultipartUpload(request -> request.bucket(bucket).key(key))
                .uploadId();
        String etag = s3.uploadPart(
                        request -> request.bucket(bucket).key(key).uploadId(id).partNumber(1), content)
                .eTag();
        return CompleteMultipartUploadRequest.builder()
                .bucket(bucket)
                .key(key)
                .uploadId(id)
                .multipartUpload(
                        upload -> upload.parts(part -> part.partNumber(1).eTag(etag)));
    }

    private void copy(String to, Consumer<CopyObjectRequest.Builder> changes) {
        s3.copyObject(request -> changes.accept(request.sourceBucket(bucket)
                .sourceKey("from")
                .destinationBucket(bucket)
                .destinationKey(to)));
    }

    private void put(String key, String text) {
        s3.putObject(request -> request.bucket(bucket).key(key), RequestBody.fromString(text));
    }

    private byte[] read(String key) {
        return s3.getObjectAsBytes(request -> request.bucket(bucket).key(key)).asByteArray();
    }
}
