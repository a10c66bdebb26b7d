package dev.millrace.acceptance.security;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.harness.Refusals.assertDenied;
import static dev.millrace.acceptance.harness.Refusals.assertInUse;
import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static dev.millrace.acceptance.harness.Users.allow;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import dev.millrace.acceptance.harness.Users;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.services.kinesis.KinesisClient;

/** The files that an operator writes and reads. */
class OperatingTest {
    @TempDir
    Path data;

    @Test
    void credentialsComeAndGoWithoutARestartAndAMistakeChangesNothing() throws IOException {
        Users users = new Users();
        try (Server server = users.launch(data).start()) {
            KinesisClient newcomer = server.kinesisAs("newcomer");
            assertRefused("UnrecognizedClientException", newcomer::listStreams);

            users.user("newcomer", allow("kinesis:ListStreams", "*")).applyTo(server);
            assertThat(newcomer.listStreams().streamNames()).isEmpty();

            Files.writeString(users.save(), "credentials: [{accessKeyId: newcomer}]");
            eventually().until(() -> server.log().contains("The credentials stay as they were"));
            assertThat(newcomer.listStreams().streamNames()).isEmpty();

            users.without("newcomer")
                    .without("test")
                    .without("stranger")
                    .without("nobody")
                    .applyTo(server);
            assertRefused("UnrecognizedClientException", newcomer::listStreams);
        }
    }

    @Test
    void theAuditLogHasRefusalsAndChangesButNoReadsRecordsOrSecrets() throws IOException {
        Path log = data.resolve("audit.log");
        try (Server server = new Users().launch(data).start()) {
            TestStream stream = new TestStream(server.kinesis(), "orders").create(request -> request.shardCount(1));
            stream.put("a payload");
            assertInUse(() -> server.kinesis().createStream(request -> request.streamName("orders")));
            assertDenied(stream.via(server.kinesisAs("nobody"))::delete);
            assertRefused(
                    "InvalidSignatureException",
                    server.as(AwsBasicCredentials.create("test", "guessed"), KinesisClient.builder())::listStreams);
            server.stop();
        }

        assertThat(Files.readAllLines(log))
                .map(Json::json)
                .allSatisfy(line ->
                        assertThat(Instant.parse(line.get("time").asText())).isInThePast())
                .map(line -> Stream.of("event", "source", "accessKeyId", "action", "target", "resource", "outcome")
                        .filter(line::has)
                        .map(member -> line.get(member).asText().replaceFirst("arn:.*:", ""))
                        .collect(Collectors.joining(" ")))
                .containsExactly(
                        "change 127.0.0.1 test kinesis:CreateStream stream/orders ok",
                        "change 127.0.0.1 test kinesis:CreateStream stream/orders ResourceInUseException",
                        "denial 127.0.0.1 nobody kinesis:DeleteStream stream/orders",
                        "refused-request 127.0.0.1 Kinesis_20131202.ListStreams");
        assertThat(log).content().doesNotContain("a payload", "guessed");
    }

    @Test
    void whatWasMadeWithoutCredentialsIsTheDefaultAccountsOnceThereAreSome() {
        TestStream stream;
        try (Server open = Launch.on(data).start()) {
            stream = TestStream.create(open.kinesis(), 1);
            stream.put("early");
            open.s3().createBucket(request -> request.bucket("early"));
        }

        try (Server secured = new Users().launch(data).start()) {
            assertThat(stream.via(secured.kinesis()).readTexts()).containsExactly("early");
            assertThat(secured.s3().listBuckets().buckets()).hasSize(1);
            assertThat(secured.s3As("stranger").listBuckets().buckets()).isEmpty();
        }
    }
}
