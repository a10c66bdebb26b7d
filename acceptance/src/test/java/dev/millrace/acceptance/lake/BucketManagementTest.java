package dev.millrace.acceptance.lake;

import static dev.millrace.acceptance.harness.Refusals.assertS3Error;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Server;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.ObjectIdentifier;
import software.amazon.awssdk.services.s3.model.ObjectVersion;
import software.amazon.awssdk.services.s3.model.Tag;

/** What a tool such as Terraform does with a local bucket. */
class BucketManagementTest {
    private final Server server = Server.shared();
    private final S3Client s3 = server.s3();
    private final String bucket = "b-" + UUID.randomUUID();

    @BeforeEach
    void createBucket() {
        s3.createBucket(request ->
                request.bucket(bucket).createBucketConfiguration(settings -> settings.tags(tag("team", "web"))));
    }

    @Test
    void tagsAreGivenAtCreationReplacedAndDeleted() {
        assertThat(tags()).containsExactly(tag("team", "web"));

        putTags(List.of(tag("b", "<é>"), tag("a", "")));
        assertThat(tags()).containsExactly(tag("a", ""), tag("b", "<é>"));

        s3.deleteBucketTagging(request -> request.bucket(bucket));
        assertS3Error(404, "NoSuchTagSet", this::tags);
    }

    @Test
    void badTagsChangeNothing() {
        List<Tag> tooMany =
                IntStream.range(0, 51).mapToObj(number -> tag("k" + number, "")).toList();

        for (List<Tag> bad : List.of(
                tooMany,
                List.of(tag("", "v")),
                List.of(tag("k", "v".repeat(257))),
                List.of(tag("k", "1"), tag("k", "2")))) {
            assertS3Error(400, "InvalidTag", () -> putTags(bad));
        }

        assertThat(tags()).containsExactly(tag("team", "web"));
    }

    @Test
    void aBucketIsEmptiedByItsVersionsAndThenDeleted() {
        List<String> keys = List.of("a b/1", "a b/2", "c+d");
        keys.forEach(key -> s3.putObject(request -> request.bucket(bucket).key(key), RequestBody.fromString("x")));
        assertS3Error(409, "BucketNotEmpty", () -> s3.deleteBucket(request -> request.bucket(bucket)));
        assertThat(tags()).isNotEmpty();

        List<ObjectVersion> versions = s3
                .listObjectVersionsPaginator(
                        request -> request.bucket(bucket).maxKeys(1).encodingType("url"))
                .versions()
                .stream()
                .toList();
        s3.deleteObjects(request -> request.bucket(bucket)
                .delete(delete -> delete.objects(versions.stream()
                        .map(version -> ObjectIdentifier.builder()
                                .key(version.key())
                                .versionId(version.versionId())
                                .build())
                        .toList())));
        s3.deleteBucket(request -> request.bucket(bucket));

        assertThat(versions).map(ObjectVersion::key).isEqualTo(keys);
        assertS3Error(404, "NoSuchBucket", this::tags);
        s3.createBucket(request -> request.bucket(bucket));
        assertS3Error(404, "NoSuchTagSet", this::tags);
    }

    @Test
    void anObjectIsReadAndDeletedByItsOnlyVersionAndByNoOther() {
        s3.putObject(request -> request.bucket(bucket).key("k"), RequestBody.fromString("x"));

        assertS3Error(
                501,
                "NotImplemented",
                () -> s3.deleteObject(request -> request.bucket(bucket).key("k").versionId("7")));
        assertThat(s3.getObjectAsBytes(
                                request -> request.bucket(bucket).key("k").versionId("null"))
                        .asUtf8String())
                .isEqualTo("x");
        s3.deleteObject(request -> request.bucket(bucket).key("k").versionId("null"));
        assertS3Error(
                404,
                "NoSuchKey",
                () -> s3.getObjectAsBytes(request -> request.bucket(bucket).key("k")));
    }

    @Test
    void otherSettingsAreRefusedAndDoNotDeleteTheBucket() {
        assertS3Error(501, "NotImplemented", () -> s3.deleteBucketPolicy(request -> request.bucket(bucket)));
        assertS3Error(
                501,
                "NotImplemented",
                () -> s3.createBucket(request -> request.bucket(bucket).objectLockEnabledForBucket(true)));

        assertThat(tags()).isNotEmpty();
    }

    @Test
    void s3ControlIsRefusedInTheWordsThatMakeTerraformAskS3() throws Exception {
        HttpResponse<String> reply = getAsFromAProxy("/v20180820/tags/arn%3Aaws%3As3%3A%3A%3A" + bucket);

        assertThat(reply.statusCode()).isEqualTo(405);
        assertThat(reply.body()).contains("<ErrorResponse><Error><Code>MethodNotAllowed</Code>");
        assertThat(getAsFromAProxy("/" + bucket + "?tagging").body()).contains("<Key>team</Key>");
    }

    private HttpResponse<String> getAsFromAProxy(String path) throws Exception {
        return HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .proxy(ProxySelector.of(new InetSocketAddress(InetAddress.getLoopbackAddress(), server.port())))
                .build()
                .send(
                        HttpRequest.newBuilder(server.endpoint().resolve(path))
                                .header("x-amz-account-id", Server.ACCOUNT)
                                .build(),
                        HttpResponse.BodyHandlers.ofString());
    }

    private List<Tag> tags() {
        return s3.getBucketTagging(request -> request.bucket(bucket)).tagSet();
    }

    private void putTags(List<Tag> tags) {
        s3.putBucketTagging(request -> request.bucket(bucket).tagging(tagging -> tagging.tagSet(tags)));
    }

    private static Tag tag(String key, String value) {
        return Tag.builder().key(key).value(value).build();
    }
}
