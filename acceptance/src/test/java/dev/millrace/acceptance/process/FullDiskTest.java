package dev.millrace.acceptance.process;

import static dev.millrace.acceptance.harness.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.SmallDisk;
import dev.millrace.acceptance.harness.TestStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.kinesis.model.KinesisException;
import software.amazon.awssdk.services.kinesis.model.Record;

@Tag("embedded")
class FullDiskTest {
    private static final String LARGE = "x".repeat(100_000);

    @AutoClose
    private final SmallDisk disk = new SmallDisk(16);

    @AutoClose
    private Server server;

    private TestStream stream;

    @BeforeEach
    void startOnASmallDisk() {
        server = Launch.on(disk.root().resolve("data")).through(disk.entrance()).start();
        stream = TestStream.create(server.kinesisWithoutRetries(), 1);
    }

    @Test
    void writesFailAndReadsGoOnUntilSpaceReturns() throws IOException {
        Path ballast = Files.write(disk.fromOutside(disk.root().resolve("ballast")), new byte[8 << 20]);
        List<String> acknowledged = fill(stream);

        assertThat(stream.readAll()).map(Record::sequenceNumber).isEqualTo(acknowledged);
        assertThat(server.kinesis().listStreams().streamNames()).containsExactly(stream.name());

        Files.delete(ballast);
        acknowledged.add(putOnceThereIsSpace(stream));

        assertThat(stream.readAll()).map(Record::sequenceNumber).isEqualTo(acknowledged);
    }

    @Test
    void deletingAStreamMakesRoomOnADiskWithNoByteLeft() throws IOException {
        TestStream hog = TestStream.create(stream.kinesis(), 1);
        fill(hog);
        // Other changes come first, and whatever space they free is soon taken.
        for (int change = 0; change < 40; change++) {
            disk.fill();
            Map<String, String> tags = Map.of("change", Integer.toString(change));
            stream.kinesis()
                    .addTagsToStream(
                            request -> request.streamName(stream.name()).tags(tags));
        }

        hog.delete();
        String number = putOnceThereIsSpace(stream);

        assertThat(stream.readAll()).map(Record::sequenceNumber).containsExactly(number);
    }

    /** Writes until a few calls in a row have failed, and returns the numbers of those that did not. */
    private static List<String> fill(TestStream stream) {
        List<String> acknowledged = new ArrayList<>();
        for (int failures = 0; failures < 3; ) {
            try {
                acknowledged.add(stream.put(LARGE).sequenceNumber());
                failures = 0;
            } catch (KinesisException e) {
                assertThat(e.statusCode()).as(e::getMessage).isBetween(500, 599);
                failures++;
            }
        }
        assertThat(acknowledged).isNotEmpty();
        return acknowledged;
    }

    private static String putOnceThereIsSpace(TestStream stream) {
        return eventually()
                .ignoreExceptionsInstanceOf(KinesisException.class)
                .until(() -> stream.put(LARGE).sequenceNumber(), number -> true);
    }

    @Test
    void aRebuildOfTheStateThatDoesNotFitGivesItsSpaceBack() throws IOException, SQLException {
        server.stop();
        server.close();
        Path state = disk.fromOutside(disk.root().resolve("data/state/state.db"));
        Path older = Files.copy(state, Repository.newScratchDirectory().resolve("state.db"));
        try (Connection database = DriverManager.getConnection("jdbc:sqlite:" + older);
                Statement statement = database.createStatement()) {
            statement.execute("PRAGMA application_id = 0");
            statement.execute("CREATE TABLE ballast AS SELECT zeroblob(8000000)");
        }
        Files.write(state, Files.readAllBytes(older));

        startOnASmallDisk();

        assertThat(server.filteredLog()).contains("Old values stay");
        stream.put(LARGE);
        assertThat(stream.readTexts()).containsExactly(LARGE);
    }
}
