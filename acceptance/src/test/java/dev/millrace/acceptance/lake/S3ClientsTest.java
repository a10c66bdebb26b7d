package dev.millrace.acceptance.lake;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.harness.Json.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.amazonaws.auth.AWSStaticCredentialsProvider;
import com.amazonaws.auth.BasicAWSCredentials;
import com.amazonaws.client.builder.AwsClientBuilder.EndpointConfiguration;
import com.amazonaws.services.s3.AmazonS3;
import com.amazonaws.services.s3.AmazonS3ClientBuilder;
import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.Tools;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Collections;
import java.util.UUID;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Configuration;
import software.amazon.awssdk.services.s3.presigner.S3Presigner;

/** The calls with which people check a delivery, from the clients that they use. */
@ParameterizedClass(name = "with credentials: {0}")
@ValueSource(booleans = {false, true})
class S3ClientsTest {
    private final boolean secured;
    private final Server server;
    private final String bucket = "b-" + UUID.randomUUID();

    S3ClientsTest(boolean secured) {
        this.secured = secured;
        this.server = secured ? Server.secured() : Server.shared();
    }

    @Tag("integration")
    @Test
    void boto3ListsCopiesAndPresignsWithItsDefaults() {
        String output = Program.run(
                        Tools.require("boto3", "bin/python").toString(),
                        Repository.ROOT
                                .resolve("acceptance/src/test/clients/python/buckets.py")
                                .toString(),
                        server.endpoint().toString(),
                        bucket)
                .successfulOutput();

        assertThat(json(output)).isEqualTo(json("""
                {sigV2: true, put: '200', keys: ['a b/é+&.txt', 'b', 'c'], copiedMetadata: {by: 'url'},
                 read: [200000, 'text/csv', 'attachment; filename="a b"'], listed: '200',
                 expired: '403 AccessDenied', lineBreak: '400 InvalidArgument', changed: %s}""".formatted(
                        Json.of(Collections.nCopies(5, secured ? "403 SignatureDoesNotMatch" : "200")))));
    }

    @Test
    void aUrlThatIsPresignedWithSigV4Expires() {
        server.s3().createBucket(request -> request.bucket(bucket));
        server.s3().putObject(request -> request.bucket(bucket).key("k"), RequestBody.fromString("text"));

        HttpResponse<byte[]> fresh = getPresigned(Duration.ofMinutes(1));

        assertThat(fresh.body()).asString(UTF_8).isEqualTo("text");
        assertThat(fresh.headers().firstValue("Cache-Control")).contains("no-store");
        HttpRequest.Builder brief = presign(Duration.ofSeconds(1));
        eventually()
                .untilAsserted(() -> assertThat(server.raw().send(brief).http().body())
                        .asString(UTF_8)
                        .contains("<Code>AccessDenied</Code>", "Request has expired"));
    }

    @Test
    @SuppressWarnings("deprecation") // All of that SDK is.
    void version1OfTheJavaSdkFindsABucketAndUploadsToIt() {
        AmazonS3 s3 = AmazonS3ClientBuilder.standard()
                .withEndpointConfiguration(
                        new EndpointConfiguration(server.endpoint().toString(), "us-east-1"))
                .withCredentials(new AWSStaticCredentialsProvider(new BasicAWSCredentials("test", "test")))
                .withPathStyleAccessEnabled(true)
                .build();
        try {
            assertThat(s3.doesBucketExistV2(bucket)).isFalse();
            s3.createBucket(bucket);
            s3.putObject(bucket, "k", "x".repeat(300_000));
            s3.copyObject(bucket, "k", bucket, "l");

            assertThat(s3.doesBucketExistV2(bucket)).isTrue();
            assertThat(s3.listObjects(bucket).getObjectSummaries())
                    .map(object -> object.getKey() + " " + object.getSize())
                    .containsExactly("k 300000", "l 300000");
        } finally {
            s3.shutdown();
        }
    }

    private HttpResponse<byte[]> getPresigned(Duration life) {
        return server.raw().send(presign(life)).http();
    }

    private HttpRequest.Builder presign(Duration life) {
        try (S3Presigner presigner = S3Presigner.builder()
                .endpointOverride(server.endpoint())
                .region(Region.US_EAST_1)
                .credentialsProvider(() -> AwsBasicCredentials.create("test", "test"))
                .serviceConfiguration(
                        S3Configuration.builder().pathStyleAccessEnabled(true).build())
                .build()) {
            return HttpRequest.newBuilder(URI.create(presigner
                    .presignGetObject(url -> url.signatureDuration(life)
                            .getObjectRequest(
                                    request -> request.bucket(bucket).key("k").responseCacheControl("no-store")))
                    .url()
                    .toString()));
        }
    }
}
