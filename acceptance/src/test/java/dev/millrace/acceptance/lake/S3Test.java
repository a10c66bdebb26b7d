package dev.millrace.acceptance.lake;

import static dev.millrace.acceptance.harness.Refusals.assertS3Error;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.Tools;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.core.ResponseBytes;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.CommonPrefix;
import software.amazon.awssdk.services.s3.model.CompletedPart;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;
import software.amazon.awssdk.services.s3.model.ListObjectsRequest;
import software.amazon.awssdk.services.s3.model.ListObjectsResponse;
import software.amazon.awssdk.services.s3.model.ObjectIdentifier;
import software.amazon.awssdk.services.s3.model.S3Object;

/** The part of S3 that the server offers over its local buckets. */
class S3Test {
    private final Server server = Server.shared();
    private final S3Client s3 = server.s3();
    private final String bucket = "b-" + UUID.randomUUID();

    @BeforeEach
    void createBucket() {
        s3.createBucket(request -> request.bucket(bucket));
    }

    @Test
    void bucketsAreCreatedFoundAndListed() {
        s3.headBucket(request -> request.bucket(bucket));

        assertThat(s3.listBuckets().buckets())
                .map(bucket -> bucket.name())
                .contains(bucket)
                .noneMatch(name -> name.startsWith("."));
        assertS3Error(404, "NoSuchBucket", () -> s3.listObjectsV2(request -> request.bucket("absent")));
        assertThat(server.raw()
                        .send(HttpRequest.newBuilder(server.endpoint().resolve("/Capital"))
                                .PUT(HttpRequest.BodyPublishers.noBody()))
                        .http()
                        .body())
                .asString(UTF_8)
                .contains("<Code>InvalidBucketName</Code>");
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "a b+c&d=<e>%2F;f?/g", "iceberg/v1/config"})
    void anObjectComesBackWithItsHeaders(String key) {
        String etag = s3.putObject(
                        request -> request.bucket(bucket)
                                .key(key)
                                .contentType("text/html")
                                .contentEncoding("identity")
                                .metadata(Map.of("owner", "me")),
                        RequestBody.fromString("0123456789"))
                .eTag();

        ResponseBytes<GetObjectResponse> object =
                s3.getObjectAsBytes(request -> request.bucket(bucket).key(key));
        HeadObjectResponse head =
                s3.headObject(request -> request.bucket(bucket).key(key));

        assertThat(object.asUtf8String()).isEqualTo("0123456789");
        assertThat(List.of(
                        head.contentLength(), head.contentType(), head.contentEncoding(), head.metadata(), head.eTag()))
                .isEqualTo(List.of(
                        10L, "text/html", "identity", Map.of("owner", "me"), "\"781e5e245d69b566979b86e28d23f2c7\""));
        assertThat(object.response().sdkHttpResponse().firstMatchingHeader("Content-Security-Policy"))
                .contains("sandbox");
        assertThat(s3.listObjectsV2(request -> request.bucket(bucket).encodingType("url"))
                        .contents())
                .map(listed -> listed.key() + listed.eTag())
                .containsExactly(key + etag);
    }

    @ParameterizedTest
    @CsvSource({
        "bytes=2-4, 234",
        "bytes=7-, 789",
        "bytes=-2, 89",
        "bytes=8-99, 89",
        "bytes=-99, 0123456789",
        "lines=1-2, 0123456789"
    })
    void aRangeIsServed(String range, String content) {
        put("k", "0123456789");

        assertThat(s3.getObjectAsBytes(
                                request -> request.bucket(bucket).key("k").range(range))
                        .asUtf8String())
                .isEqualTo(content);
    }

    @Test
    void conditionsAndImpossibleRangesAreHonoured() {
        String etag = put("k", "");

        assertThat(s3.getObjectAsBytes(
                                request -> request.bucket(bucket).key("k").ifMatch(etag))
                        .asByteArray())
                .isEmpty();
        assertS3Error(
                412,
                "PreconditionFailed",
                () -> s3.getObjectAsBytes(
                        request -> request.bucket(bucket).key("k").ifMatch("\"other\"")));
        assertS3Error(
                304,
                null,
                () -> s3.getObjectAsBytes(
                        request -> request.bucket(bucket).key("k").ifNoneMatch(etag)));
        assertS3Error(
                416,
                "InvalidRange",
                () -> s3.getObjectAsBytes(
                        request -> request.bucket(bucket).key("k").range("bytes=0-")));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 1000})
    void listingsAreInKeyOrderWhateverThePageSize(int size) {
        List<String> keys = List.of("a-b", "a.b/c", "a/a", "a/b/c", "a/b/d", "a/c", "a0", "b");
        keys.forEach(key -> put(key, ""));

        assertThat(list("", null, null, size)).isEqualTo(keys);
        assertThat(list("", "/", null, size)).containsExactly("a-b", "a.b/", "a/", "a0", "b");
        assertThat(list("a/", "/", null, size)).containsExactly("a/a", "a/b/", "a/c");
        assertThat(list("a", "b", null, size)).containsExactly("a-b", "a.b", "a/a", "a/b", "a/c", "a0");
        assertThat(list("a/", null, "a/b/c", size)).containsExactly("a/b/d", "a/c");
        assertThat(listByMarker(size)).containsExactly("a-b", "a.b/", "a/", "a0", "b");
    }

    @Test
    void deletingFreesAKeyAndTheDirectoriesAboveIt() {
        Stream.of("a/b/1", "a/b/2", "a/3").forEach(key -> put(key, "x"));
        assertS3Error(400, "InvalidArgument", () -> put("a", "x"));
        assertS3Error(400, "InvalidArgument", () -> put("a/3/4", "x"));

        s3.deleteObject(request -> request.bucket(bucket).key("a/3"));
        s3.deleteObjects(request -> request.bucket(bucket)
                .delete(delete -> delete.objects(Stream.of("a/b/1", "a/b/2", "absent")
                        .map(key -> ObjectIdentifier.builder().key(key).build())
                        .toList())));

        put("a", "x");
        assertThat(list("", null, null, 10)).containsExactly("a");
        assertS3Error(
                404,
                "NoSuchKey",
                () -> s3.getObjectAsBytes(request -> request.bucket(bucket).key("a/3")));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/%s/../../format",
                "/%s/%%2e%%2e/%%2e%%2e/format",
                "/%s/a%%00b",
                "/%s//format",
                "/..%%2Fstate/state.db",
                "/.millrace/headers/x"
            })
    void noKeyLeavesItsBucket(String path) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(server.endpoint() + path.formatted(bucket)));

        assertThat(server.raw().send(request.copy()).status()).isEqualTo(404);
        assertThat(server.raw()
                        .send(request.copy().PUT(HttpRequest.BodyPublishers.ofString("x")))
                        .status())
                .isIn(400, 404);
    }

    @Test
    void whatWouldNotHappenIsRefused() {
        put("k", "x");

        assertS3Error(
                501,
                "NotImplemented",
                () -> s3.putObject(
                        request -> request.bucket(bucket).key("k").serverSideEncryption("aws:kms:dsse"),
                        RequestBody.empty()));
        assertS3Error(
                501,
                "NotImplemented",
                () -> s3.deleteObject(request -> request.bucket(bucket).key("k").ifMatch("other")));
        assertS3Error(
                501,
                "NotImplemented",
                () -> s3.deleteObjectTagging(request -> request.bucket(bucket).key("k")));
        assertS3Error(
                400,
                "BadDigest",
                () -> s3.putObject(
                        request -> request.bucket(bucket).key("k").checksumCRC32("AAAAAA=="),
                        RequestBody.fromString("y")));
        assertThat(s3.getObjectAsBytes(request -> request.bucket(bucket).key("k"))
                        .asUtf8String())
                .isEqualTo("x");
    }

    @Test
    void anUploadInPartsIsCheckedAndDoesNotLastForEver() {
        String id = s3.createMultipartUpload(request -> request.bucket(bucket).key("k"))
                .uploadId();
        List<CompletedPart> parts = Stream.of(1, 2)
                .map(number -> CompletedPart.builder()
                        .partNumber(number)
                        .eTag(s3.uploadPart(
                                        request -> request.bucket(bucket)
                                                .key("k")
                                                .uploadId(id)
                                                .partNumber(number),
                                        RequestBody.fromString("small"))
                                .eTag())
                        .build())
                .toList();
        Consumer<List<CompletedPart>> complete = chosen -> s3.completeMultipartUpload(request ->
                request.bucket(bucket).key("k").uploadId(id).multipartUpload(upload -> upload.parts(chosen)));

        assertS3Error(400, "EntityTooSmall", () -> complete.accept(parts));
        assertS3Error(
                400, "InvalidPart", () -> complete.accept(List.of(parts.get(0).copy(part -> part.eTag("other")))));
        assertThat(list("", null, null, 10)).isEmpty();
        server.advanceClock(Duration.ofHours(25));
        assertS3Error(404, "NoSuchUpload", () -> complete.accept(parts.subList(0, 1)));
    }

    @Tag("integration")
    @Test
    void theAwsCliCopiesALargeFileUpMovesItAndCopiesItDown(@TempDir Path directory) throws IOException {
        byte[] content = new byte[20 << 20];
        new Random(1).nextBytes(content);
        Path original = Files.write(directory.resolve("original"), content);
        Path copy = directory.resolve("copy");
        String object = "s3://" + bucket + "/dir/large";

        String first = "s3://" + bucket + "-first/large";
        s3.createBucket(request -> request.bucket(bucket + "-first"));

        for (List<?> step :
                List.of(List.of("cp", original, first), List.of("mv", first, object), List.of("cp", object, copy))) {
            Program.run(
                            Tools.require("awscli", "bin/aws").toString(),
                            "--endpoint-url",
                            server.endpoint().toString(),
                            "s3",
                            step.get(0).toString(),
                            "--only-show-errors",
                            step.get(1).toString(),
                            step.get(2).toString())
                    .successfulOutput();
        }

        assertThat(Lakehouse.local(server).keys(bucket + "-first", "")).isEmpty();
        assertThat(Files.mismatch(original, copy)).isEqualTo(-1);
        assertThat(s3.headObject(request -> request.bucket(bucket).key("dir/large"))
                        .eTag())
                .endsWith("-3\"");
    }

    private String put(String key, String content) {
        return s3.putObject(request -> request.bucket(bucket).key(key), RequestBody.fromString(content))
                .eTag();
    }

    private List<String> list(String prefix, String delimiter, String after, int size) {
        return s3
                .listObjectsV2Paginator(request -> request.bucket(bucket)
                        .prefix(prefix)
                        .delimiter(delimiter)
                        .startAfter(after)
                        .maxKeys(size))
                .stream()
                .flatMap(page -> namesOf(page.contents(), page.commonPrefixes()))
                .toList();
    }

    private List<String> listByMarker(int size) {
        List<String> names = new ArrayList<>();
        for (String marker = ""; marker != null; ) {
            ListObjectsResponse page = s3.listObjects(ListObjectsRequest.builder()
                    .bucket(bucket)
                    .delimiter("/")
                    .marker(marker)
                    .maxKeys(size)
                    .build());
            namesOf(page.contents(), page.commonPrefixes()).forEach(names::add);
            marker = page.nextMarker();
        }
        return names;
    }

    private static Stream<String> namesOf(List<S3Object> objects, List<CommonPrefix> prefixes) {
        return Stream.concat(
                        objects.stream().map(S3Object::key), prefixes.stream().map(CommonPrefix::prefix))
                .sorted();
    }
}
