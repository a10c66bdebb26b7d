package dev.millrace.acceptance.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.StubServer;
import dev.millrace.acceptance.harness.TestFunction;
import dev.millrace.acceptance.harness.TestStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.services.kinesis.model.GetRecordsResponse;
import software.amazon.awssdk.services.kinesis.model.KinesisException;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;
import software.amazon.awssdk.services.lambda.model.EventSourcePosition;

@Tag("embedded")
class DamageTest {
    private static final String VICTIM = "the record that rots";

    @TempDir
    private Path data;

    @ParameterizedTest(name = "newer records {0} hours later")
    @ValueSource(ints = {0, 2})
    void aFlippedByteIsReportedAndNeverServedWhileTheRestStaysReadable(int hours) throws IOException {
        TestStream written;
        String laterNumber;
        try (Server server = Launch.on(data).start()) {
            written = TestStream.create(server.kinesis(), 1);
            written.put("earlier");
            written.put(VICTIM);
            server.advanceClock(Duration.ofHours(hours));
            laterNumber = written.put("later").sequenceNumber();
            server.stop();
        }
        Path damaged = flipAByteOfTheVictim();

        try (Server server = Launch.on(data).start()) {
            TestStream stream = written.via(server.kinesisWithoutRetries());
            stream.put("newest");

            GetRecordsResponse intact = stream.page(stream.iterator(ShardIteratorType.TRIM_HORIZON));
            KinesisException failure =
                    catchThrowableOfType(KinesisException.class, () -> stream.page(intact.nextShardIterator()));

            assertThat(TestStream.texts(intact.records())).containsExactly("earlier");
            assertThat(intact.millisBehindLatest()).isPositive();
            assertThat(failure.statusCode()).isEqualTo(500);
            assertThat(List.of(failure.getMessage(), server.log()))
                    .allSatisfy(report ->
                            assertThat(report).containsPattern(Pattern.quote(damaged.toString()) + " at offset \\d+"));
            assertThat(List.of(laterNumber, numberToResumeAt(failure)))
                    .map(number -> stream.iterator(
                            ShardIteratorType.AT_SEQUENCE_NUMBER, request -> request.startingSequenceNumber(number)))
                    .map(iterator -> TestStream.texts(stream.readFrom(iterator)))
                    .containsOnly(List.of("later", "newest"));
        }
    }

    @Test
    void aTriggerReportsWhatCannotBeReadAndGoesOn() throws IOException {
        String stream;
        try (Server server = Launch.on(data).start()) {
            TestStream written = TestStream.create(server.kinesis(), 1);
            List.of("earlier", VICTIM, "later").forEach(written::put);
            stream = written.arn();
            server.stop();
        }
        flipAByteOfTheVictim();
        TestFunction function = TestFunction.replying(call -> StubServer.Reply.of(200, "null"));

        try (Server server = Launch.on(data).start()) {
            server.lambda()
                    .createEventSourceMapping(request -> request.eventSourceArn(stream)
                            .functionName(function.name())
                            .startingPosition(EventSourcePosition.TRIM_HORIZON)
                            .destinationConfig(config -> config.onFailure(
                                    failure -> failure.destination("arn:aws:s3:::" + Lakehouse.BUCKET))));
            server.flush();

            Lakehouse lake = Lakehouse.local(server);
            assertThat(function.calls())
                    .flatMap(call -> call.document().findValuesAsText("data"))
                    .map(text -> new String(Base64.getDecoder().decode(text), ISO_8859_1))
                    .containsExactly("earlier", "later");
            assertThat(lake.keys(Lakehouse.BUCKET, "aws/lambda/"))
                    .singleElement()
                    .satisfies(key -> assertThat(lake.read(key))
                            .asString(ISO_8859_1)
                            .contains("StoredDataDamaged")
                            .doesNotContain("payload"));
        }
    }

    private Path flipAByteOfTheVictim() throws IOException {
        for (Path file : LogFiles.in(data)) {
            byte[] bytes = Files.readAllBytes(file);
            int offset = new String(bytes, ISO_8859_1).indexOf(VICTIM);
            if (offset >= 0) {
                bytes[offset] ^= 1;
                return Files.write(file, bytes);
            }
        }
        throw new AssertionError("No file holds the record");
    }

    private static String numberToResumeAt(KinesisException failure) {
        return failure.awsErrorDetails().errorMessage().replaceAll(".* AT_SEQUENCE_NUMBER (\\d+)\\.", "$1");
    }

    @Test
    void aLostLogAndALostStateAreReported(@TempDir Path directory) throws IOException {
        Path damaged = directory.resolve("data");
        TestStream stream;
        try (Server server = Launch.on(damaged).start()) {
            stream = TestStream.create(server.kinesis(), 1);
            server.stop();
        }

        Path state = Files.move(damaged.resolve("state"), directory.resolve("state"));
        assertThat(Launch.on(damaged).refusal().errors()).contains("state.db is missing");
        Files.move(state, damaged.resolve("state"), StandardCopyOption.REPLACE_EXISTING);
        Files.move(damaged.resolve("logs"), directory.resolve("logs"));

        try (Server server = Launch.on(damaged).start()) {
            assertThatThrownBy(() -> stream.via(server.kinesisWithoutRetries()).put(""))
                    .hasMessageContainingAll("does not exist", "Status Code: 500");
        }
    }
}
