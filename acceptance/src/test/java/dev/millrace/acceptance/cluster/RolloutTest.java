package dev.millrace.acceptance.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Kafka;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("cluster")
@Tag("slow")
class RolloutTest {
    @TempDir
    Path directory;

    @Test
    void nodesApplyANewFileOnceAndAnOlderFileUndoesItOnlyOnPurpose() throws IOException {
        try (Nodes nodes = new Nodes(Kafka.shared(), launch -> launch);
                Server first = launch(nodes, "ShardCount: 1").start()) {
            TestStream stream = new TestStream(first.kinesis(), "s");
            String newer = "ShardCount: 4, RetentionPeriodHours: 48";

            CompletableFuture<Server> second = CompletableFuture.supplyAsync(launch(nodes, newer)::start);
            try (Server third = launch(nodes, newer).start();
                    Server other = second.join()) {
                assertThat(third.filteredLog() + other.filteredLog())
                        .containsOnlyOnce("changed RetentionPeriodHours, ShardCount");
            }
            try (Server older = launch(nodes, "ShardCount: 1").start()) {
                assertThat(older.filteredLog()).contains("a newer file has replaced this entry");
                assertThat(stream.summary().openShardCount()).isEqualTo(4);
            }
            try (Server back = launch(nodes, "ShardCount: 1, revision: 2").start()) {
                assertThat(new TestStream(back.kinesis(), "s").summary().openShardCount())
                        .isEqualTo(1);
            }
        }
    }

    private Launch launch(Nodes nodes, String members) throws IOException {
        Path file = Files.createTempFile(directory, "millrace", ".yaml");
        return nodes.launch().with("--config", Files.writeString(file, "streams: {s: {" + members + "}}"));
    }
}
