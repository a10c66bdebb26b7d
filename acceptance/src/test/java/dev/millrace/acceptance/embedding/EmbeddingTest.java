package dev.millrace.acceptance.embedding;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.acceptance.harness.Declarations;
import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.TestFunction;
import dev.millrace.acceptance.harness.TestStream;
import dev.millrace.acceptance.harness.Users;
import dev.millrace.api.Fault;
import dev.millrace.api.Millrace;
import dev.millrace.api.MillraceException;
import dev.millrace.api.MillraceExtension;
import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.jar.JarFile;
import java.util.zip.ZipEntry;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.kinesis.KinesisClient;
import software.amazon.awssdk.services.kinesis.model.ProvisionedThroughputExceededException;

@Tag("embedded")
class EmbeddingTest {
    @RegisterExtension
    static final MillraceExtension SHARED = new MillraceExtension("--limits", "off");

    @TempDir
    Path directory;

    @Tag("integration")
    @Test
    void closingLeavesNoThreadProcessFileOrPort() throws IOException, URISyntaxException {
        Program.Outcome host = Program.run(
                Program.ofJdk("java"),
                "-XX:TieredStopAtLevel=1",
                "-Djava.io.tmpdir=" + directory,
                "-cp",
                locationOf(Millrace.class) + File.pathSeparator + locationOf(Host.class),
                Host.class.getName(),
                Declarations.ofEverything().save().toString());

        assertThat(host.successfulOutput()).isEqualTo("75 files delivered\nclosed\n");
        assertThat(host.errors()).contains("INFO Reconciler - ").doesNotContain("SLF4J");
    }

    @Test
    void theJarShowsAClassLoaderNothingButTheApi() throws IOException, URISyntaxException {
        try (JarFile jar = new JarFile(locationOf(Millrace.class).toFile())) {
            assertThat(jar.stream()
                            .filter(entry -> !entry.isDirectory())
                            .map(ZipEntry::getName)
                            .filter(name ->
                                    !name.matches("META-INF/(millrace/.*|licenses/.*|maven/.*|LICENSE|MANIFEST.MF)")))
                    .isNotEmpty()
                    .allMatch(name -> name.matches("dev/millrace/api/[^/]+"));
        }
    }

    @Test
    void serversAreApartAndANamedDirectoryIsKept() {
        try (Millrace first = Millrace.start("--data", directory.toString());
                KinesisClient kinesis = clientOf(first)) {
            new TestStream(kinesis, "kept")
                    .create(request -> request.shardCount(1))
                    .put("record");

            assertThatThrownBy(() -> Millrace.start("--data", directory.toString()))
                    .isInstanceOf(MillraceException.class)
                    .hasMessageContaining("in use");
        }
        try (Millrace second = Millrace.start("--data", directory.toString());
                KinesisClient kinesis = clientOf(second);
                KinesisClient other = clientOf(SHARED.server())) {
            assertThat(new TestStream(kinesis, "kept").readTexts()).containsExactly("record");
            assertThat(other.listStreams().streamNames()).doesNotContain("kept");
        }
    }

    @Test
    void mistakesAreNamed(Millrace millrace) throws IOException {
        Path ofCluster = Files.writeString(
                directory.resolve("millrace.yaml"),
                "kafka: " + millrace.endpoint().getAuthority());
        assertThatThrownBy(() -> Millrace.start("--config", ofCluster.toString()))
                .hasMessageContaining("give --kafka as a flag");
        assertThatThrownBy(() -> Millrace.start("--limit", "off"))
                .isInstanceOf(MillraceException.class)
                .hasMessageContaining("--limit");
        assertThatThrownBy(() -> millrace.setFaults(Fault.fail().onOperation("Put")))
                .hasMessageContaining("no operation 'Put'");
        assertThatThrownBy(() -> millrace.advanceClock(Duration.ofSeconds(-1))).isInstanceOf(MillraceException.class);
    }

    @Test
    void aFlushThatFailsSaysWhyAndTheControlsNeedNoCredentials() throws IOException {
        TestFunction failing = TestFunction.replying(call -> TestFunction.thrown());
        Path config = new Users()
                .role("f", Users.EVERYTHING)
                .beside("""
                functions: {f: '%s'}, streams: {orders: {}},
                triggers: {EventSourceArn: 'arn:aws:kinesis:us-east-1:000000000000:stream/orders', FunctionName: 'f', StartingPosition: 'LATEST'}
                """.formatted(failing.url()))
                .save();
        try (Millrace millrace = Millrace.start("--config", config.toString());
                KinesisClient kinesis = clientOf(millrace)) {
            new TestStream(kinesis, "orders").put("poison");

            assertThatThrownBy(millrace::flush)
                    .isInstanceOf(MillraceException.class)
                    .hasMessageContainingAll("event-source-mapping", "Function call failed");
        }
    }

    @RepeatedTest(2)
    void faultsHitWhatTheyNameAndEndWithTheirTest(Millrace millrace) {
        assertThat(millrace.faultHits()).isEmpty();
        try (KinesisClient kinesis = clientOf(millrace)) {
            TestStream stream = TestStream.create(kinesis, 1);
            millrace.setFaults(
                    Fault.fail().onFirehose(),
                    Fault.loseReply().onStream("another"),
                    Fault.delay(Duration.ofMillis(1)).share(0.000001),
                    Fault.throttle().onOperation("PutRecord").onStream(stream.name()),
                    Fault.fail().perEntry().times(2));

            assertThatThrownBy(() -> stream.put("x")).isInstanceOf(ProvisionedThroughputExceededException.class);
            assertThat(stream.putAll(TestStream.entries(5, 10)).failedRecordCount())
                    .isEqualTo(2);
            assertThat(millrace.faultHits()).containsExactly(0L, 0L, 0L, 1L, 2L);
        }
    }

    @RepeatedTest(2)
    void aTestThatClosesItsServerEvenWhenInterruptedLeavesTheNextANewOne(Millrace millrace) {
        assertThat(millrace.dataDirectory()).isDirectory();

        Thread.currentThread().interrupt();
        millrace.close();

        assertThat(Thread.interrupted()).isTrue();
        assertThat(millrace.dataDirectory()).doesNotExist();
    }

    @Nested
    class InAnInstancesField {
        @RegisterExtension
        final MillraceExtension own = new MillraceExtension();

        @RepeatedTest(2)
        void eachTestHasANewServer() {
            try (KinesisClient kinesis = clientOf(own.server())) {
                assertThat(kinesis.listStreams().streamNames()).isEmpty();
                TestStream.create(kinesis, 1);
            }
            assertThat(own.server().endpoint()).isNotEqualTo(SHARED.server().endpoint());
        }
    }

    private static KinesisClient clientOf(Millrace millrace) {
        return KinesisClient.builder()
                .endpointOverride(millrace.endpoint())
                .region(Region.US_EAST_1)
                .httpClientBuilder(Apache5HttpClient.builder())
                .credentialsProvider(StaticCredentialsProvider.create(AwsBasicCredentials.create("test", "test")))
                .overrideConfiguration(calls -> calls.retryStrategy(AwsRetryStrategy.doNotRetry()))
                .build();
    }

    private static Path locationOf(Class<?> type) throws URISyntaxException {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    }
}
