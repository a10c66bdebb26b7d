package dev.millrace.acceptance.process;

import static dev.millrace.acceptance.harness.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("embedded")
class DiskSpaceTest {
    @TempDir
    private Path data;

    private Server server;
    private TestStream stream;

    @BeforeEach
    void start() {
        server = Launch.on(data).start();
        stream = TestStream.create(server.kinesis(), 2);
    }

    @AfterEach
    void stop() {
        server.close();
    }

    @Test
    void expiryGivesSpaceBackEvenOnAnIdleStream() {
        putMebibytes(8);
        awaitMebibytesOnDisk(8);

        server.advanceClock(Duration.ofHours(26));

        awaitMebibytesOnDisk(0);
    }

    @Test
    void aShorterRetentionGivesBackTheSpaceOfOlderRecordsOnly() {
        server.kinesis()
                .increaseStreamRetentionPeriod(
                        request -> request.streamName(stream.name()).retentionPeriodHours(48));
        putMebibytes(8);
        server.advanceClock(Duration.ofHours(30));
        putMebibytes(2);
        awaitMebibytesOnDisk(10);

        server.kinesis()
                .decreaseStreamRetentionPeriod(
                        request -> request.streamName(stream.name()).retentionPeriodHours(24));

        awaitMebibytesOnDisk(2);
        assertThat(stream.readAll().size()).isEqualTo(2);
    }

    @Test
    void deletingAStreamGivesItsSpaceBack() {
        putMebibytes(8);
        awaitMebibytesOnDisk(8);

        stream.delete();

        awaitMebibytesOnDisk(0);
    }

    private void putMebibytes(int count) {
        stream.putAll(IntStream.range(0, count)
                .mapToObj(index -> TestStream.entry("key-" + index, new byte[1 << 20]))
                .toList());
    }

    private void awaitMebibytesOnDisk(long expected) {
        // A file may vanish while the directory is being walked.
        eventually()
                .ignoreException(UncheckedIOException.class)
                .untilAsserted(() -> assertThat(LogFiles.mebibytesIn(data)).isEqualTo(expected));
    }
}
