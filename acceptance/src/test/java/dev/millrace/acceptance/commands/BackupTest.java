package dev.millrace.acceptance.commands;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Cli;
import dev.millrace.acceptance.harness.Declarations;
import dev.millrace.acceptance.harness.IcebergTable;
import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The two ways to back up that docs/operations.md gives, each restored to another place. */
@Tag("embedded")
class BackupTest {
    @TempDir
    Path directory;

    @Test
    void aCopyOfAStoppedServerHoldsAllAndItsDeliveriesGoOnWhereTheyWere() throws IOException {
        Path config = Declarations.ofEverything().save();
        Path data = directory.resolve("data");
        try (Server server = Launch.on(data).with("--config", config).start()) {
            TestStream orders = new TestStream(server.kinesis(), "orders");
            orders.put(Declarations.order(1));
            flush(server);
            orders.put(Declarations.order(2));
            new TestStream(server.kinesis(), "secret")
                    .create(request -> request.shardCount(1))
                    .encrypt("alias/aws/kinesis")
                    .put("hidden");
            server.stop();
        }
        Path backup = directory.resolve("backup.tar");
        Program.run("tar", "-cf", backup.toString(), "-C", data.toString(), ".").successfulOutput();
        Program.run("rm", "-r", data.toString()).successfulOutput();

        Path restored = Files.createDirectory(directory.resolve("restored"));
        Program.run("tar", "-xf", backup.toString(), "-C", restored.toString()).successfulOutput();

        assertThat(Cli.offline("check", restored).successfulOutput()).endsWith("Nothing is damaged.\n");
        try (Server server = Launch.on(restored).with("--config", config).start()) {
            assertThat(new TestStream(server.kinesis(), "secret").readTexts()).containsExactly("hidden");
            flush(server);
            assertThat(new IcebergTable(Lakehouse.local(server), "shop", "orders").ids())
                    .containsExactlyInAnyOrder(1L, 2L);
        }
    }

    @Test
    void aSnapshotOfARunningServerHoldsAllThatWasAcknowledgedAndDamageToItIsFound() throws IOException {
        Path data = directory.resolve("data");
        Path snapshot = directory.resolve("snapshot");
        try (Server server = Launch.on(data).inOwnProcess().start()) {
            TestStream stream = new TestStream(server.kinesis(), "orders").create(request -> request.shardCount(1));
            stream.put("first");
            stream.put("second");
            // A process that stands still gives a copy of one instant, as a snapshot does.
            server.program().signal("STOP");
            Program.run("cp", "-a", data.toString(), snapshot.toString()).successfulOutput();
        }

        assertThat(Json.json(Cli.offline("check", snapshot, "--json").successfulOutput())
                        .get("records")
                        .asInt())
                .isEqualTo(2);
        try (Server server = Launch.on(snapshot).start()) {
            assertThat(new TestStream(server.kinesis(), "orders").readTexts()).containsExactly("first", "second");
        }

        try (Stream<Path> files = Files.walk(data.resolve("logs"))) {
            Path segment = files.filter(file -> file.toString().endsWith(".data"))
                    .findAny()
                    .orElseThrow();
            Files.writeString(segment, Files.readString(segment, ISO_8859_1).replace("first", "worst"), ISO_8859_1);
            Program.Outcome found = Cli.offline("check", data);

            assertThat(found.status()).isEqualTo(3);
            assertThat(found.output()).contains("Damaged: " + segment, ":stream/orders)", "at offset 40");
        }
    }

    private static void flush(Server server) {
        assertThat(server.flush()).isEmpty();
    }
}
