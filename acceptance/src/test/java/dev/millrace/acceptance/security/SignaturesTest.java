package dev.millrace.acceptance.security;

import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Encoding;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.RawClient;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestChannel;
import dev.millrace.acceptance.harness.TestStream;
import dev.millrace.acceptance.harness.Users;
import java.net.http.HttpRequest;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.kinesis.KinesisClient;
import software.amazon.awssdk.services.s3.S3Configuration;
import software.amazon.awssdk.services.s3.presigner.S3Presigner;
import software.amazon.awssdk.services.sts.StsClient;

/** What real clients sign is taken. {@link EveryRouteTest} has what is refused. */
class SignaturesTest {
    private final Server server = Server.secured();

    @Test
    void theJavaSdkWorksOverBothHttpVersionsWhereverTheServicesClockIs() {
        server.advanceClock(Duration.ofDays(1));
        TestStream stream = TestStream.create(server.kinesis(), 1);

        stream.put("first");
        server.subscribing()
                .putRecord(request ->
                        request.streamName(stream.name()).partitionKey("k").data(SdkBytes.fromUtf8String("second")))
                .join();

        assertThat(stream.readTexts()).containsExactly("first", "second");
        assertThat(server.as("nobody", StsClient.builder()).getCallerIdentity().arn())
                .isEqualTo(Users.arn(Server.ACCOUNT, "user/nobody"));
    }

    @Test
    void objectsGoInAsSignedChunksUnderAnyKeyAndComeOutByAPresignedUrlThatFitsNoOther() {
        String key = "a b+c/ü%2F&=?.txt";
        server.s3().createBucket(request -> request.bucket("signed"));
        server.s3()
                .putObject(request -> request.bucket("signed").key(key), RequestBody.fromString("x".repeat(300_000)));

        try (S3Presigner presigner = S3Presigner.builder()
                .endpointOverride(server.endpoint())
                .region(Region.US_EAST_1)
                .serviceConfiguration(
                        S3Configuration.builder().pathStyleAccessEnabled(true).build())
                .credentialsProvider(StaticCredentialsProvider.create(AwsBasicCredentials.create("test", "test")))
                .build()) {
            String url = presigner
                    .presignGetObject(link -> link.signatureDuration(Duration.ofMinutes(5))
                            .getObjectRequest(
                                    request -> request.bucket("signed").key(key)))
                    .url()
                    .toString();

            assertThat(server.raw().get(url).text()).isEqualTo("x".repeat(300_000));
            assertThat(server.raw().get(url.replace(".txt", ".csv")).text()).contains("SignatureDoesNotMatch");
        }
    }

    @Tag("integration")
    @Test
    void pyIcebergReadsAndRewritesATableWithItsOwnKeyAndWithNoOther() {
        TestStream stream = TestStream.createOnDemand(server.kinesis());
        try (TestChannel channel = ChannelRequest.toTable(server, stream, ChannelRequest.EVENT_SCHEMA)
                .create(Lakehouse.local(server))) {
            stream.put(ChannelRequest.event(7));
            channel.flush();

            assertThat(channel.engine("compact", "test").get("files").asInt()).isEqualTo(1);
            assertThat(channel.engine("pyiceberg", "test").findValuesAsText("id"))
                    .containsExactly("7");
            assertThatThrownBy(() -> channel.engine("pyiceberg", "stranger")).hasMessageContaining("ForbiddenError");
        }
    }

    @Test
    void httpBasicServesTheOwnRoutesAndTheCatalogAndNoApiOfAws() {
        RawClient raw = server.raw();

        RawClient.Reply wrong = raw.send(
                raw.as("test", "/_millrace/faults").setHeader("Authorization", RawClient.basic("test", "wrong")));

        assertThat(wrong.status()).isEqualTo(401);
        assertThat(wrong.header("WWW-Authenticate")).startsWith("Basic");
        assertThat(raw.send(raw.as("test", "/_millrace/faults")).status()).isEqualTo(200);
        assertThat(raw.send(raw.as("nobody", "/_millrace/faults")).status()).isEqualTo(403);
        raw.send(raw.request("ListStreams", Encoding.JSON)
                        .setHeader("Authorization", RawClient.basic("test", "test"))
                        .POST(HttpRequest.BodyPublishers.ofString("{}")))
                .assertError(400, "IncompleteSignatureException");
    }

    @Test
    void aSessionNeedsItsTokenAndEndsAtItsExpiration(@TempDir Path data) {
        String role =
                "principal: '" + Users.arn(Server.ACCOUNT, "role/delivery") + "', sessionToken: 'token', expiration: ";
        Users users = new Users()
                .credential("fresh", role + "'2999-01-01T00:00:00Z'")
                .credential("stale", role + "'2020-01-01T00:00:00Z'");
        try (Server own = users.launch(data).start()) {
            Function<AwsCredentials, KinesisClient> with = credentials -> own.as(credentials, KinesisClient.builder());

            assertThat(with.apply(AwsSessionCredentials.create("fresh", "fresh", "token"))
                            .listStreams()
                            .streamNames())
                    .isEmpty();
            assertRefused(
                    "UnrecognizedClientException",
                    with.apply(AwsSessionCredentials.create("fresh", "fresh", "other"))::listStreams);
            assertRefused("UnrecognizedClientException", own.kinesisAs("fresh")::listStreams);
            assertRefused(
                    "ExpiredTokenException",
                    with.apply(AwsSessionCredentials.create("stale", "stale", "token"))::listStreams);
        }
    }
}
