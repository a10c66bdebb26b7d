package dev.millrace.server.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.server.Server;
import dev.millrace.server.demo.Calls;
import dev.millrace.store.Item;
import dev.millrace.store.State;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Restarts a server whose file declares the stream "s", with transitions that outlast the test. */
class DeclaredStreamsTest {
    private static final String KEY = "declared/000000000000/us-east-1/stream/s";
    private static final Map<String, Object> NAME = Map.of("StreamName", "s");

    private final AtomicReference<State> state = new AtomicReference<>();
    private Server server;

    @TempDir
    private Path directory;

    @AfterEach
    void stop() {
        if (server != null) {
            server.close();
        }
    }

    @Test
    void changedAndRemovedMembersAreAppliedAtOnceAndTheApisChangesStay() throws Exception {
        start("ShardCount: 1, MaxRecordSizeInKiB: 2048, Tags: {a/b: 1, gone: 2, same: 3}");
        call("AddTagsToStream", Map.of("StreamName", "s", "Tags", Map.of("same", "api", "own", "api")));

        start("ShardCount: 5, RetentionPeriodHours: 8760, Tags: {a/b: 9, same: 3}");

        assertThat(summary("StreamStatus", "OpenShardCount", "RetentionPeriodHours", "MaxRecordSizeInKiB"))
                .containsExactly("ACTIVE", "5", "8760", "1024");
        assertThat(call("ListTagsForStream", NAME).path("Tags"))
                .map(tag -> tag.path("Key").asText() + "=" + tag.path("Value").asText())
                .containsExactly("a/b=9", "own=api", "same=api");

        start("");

        assertThat(call("DescribeStreamSummary", NAME).findValue("StreamMode").asText())
                .isEqualTo("ON_DEMAND");
        assertThat(summary("RetentionPeriodHours")).containsExactly("24");
    }

    @Test
    void aRefusalThatCanBeForeseenComesBeforeAnyChange() throws Exception {
        start("ShardCount: 1");

        assertThatThrownBy(() -> start("ShardCount: 2, MaxRecordSizeInKiB: 1"))
                .hasMessageContainingAll("line 1: cannot change MaxRecordSizeInKiB", "of the stream 's'");

        start("ShardCount: 1");
        assertThat(call("ListShards", NAME).path("Shards")).hasSize(1);
    }

    @Test
    void toUndoARefusedChangeUndoesThePartThatWasMade() throws Exception {
        start("RetentionPeriodHours: 48");

        assertThatThrownBy(() -> start("MaxRecordSizeInKiB: 2048, Tags: {'aws:reserved': x}"))
                .hasMessageContaining("Tags.aws:reserved");

        start("RetentionPeriodHours: 48");
        assertThat(summary("MaxRecordSizeInKiB", "RetentionPeriodHours")).containsExactly("1024", "48");
    }

    @Test
    void aCrashBeforeTheEntryWasRememberedRepeatsNothing() throws Exception {
        start("ShardCount: 1");
        Item before = state.get().get(KEY).orElseThrow();
        start("ShardCount: 2");
        state.get().update(transaction -> transaction.put(KEY, before.value()).put("declared/lock", new byte[] {1}));

        start("ShardCount: 2");

        assertThat(call("ListShards", NAME).path("Shards")).hasSize(3);
        assertThat(state.get().get(KEY).orElseThrow().value()).isNotEqualTo(before.value());
    }

    @Test
    void aStreamFromBeforeTheMemoryStaysAndThenFollowsTheFile() throws Exception {
        start("");
        state.get().update(transaction -> transaction.delete(KEY));

        start("RetentionPeriodHours: 48");
        assertThat(summary("RetentionPeriodHours")).containsExactly("24");

        start("RetentionPeriodHours: 72");
        assertThat(summary("RetentionPeriodHours")).containsExactly("72");
    }

    private void start(String members) throws IOException {
        stop();
        Path file = Files.writeString(directory.resolve("millrace.yaml"), "streams: {s: {" + members + "}}");
        List<String> flags = List.of(
                "--port=0", "--transition-seconds=600", "--config=" + file, "--data=" + directory.resolve("data"));
        server = new Server(Main.settingsOf(flags, Map.of(), List.of()), InstantSource.system(), store -> {
            state.set(store.state());
            return store;
        });
    }

    private List<String> summary(String... members) throws Exception {
        JsonNode stream = call("DescribeStreamSummary", NAME).path("StreamDescriptionSummary");
        return List.of(members).stream()
                .map(member -> stream.path(member).asText())
                .toList();
    }

    private JsonNode call(String operation, Object request) throws Exception {
        return new Calls(URI.create("http://127.0.0.1:" + server.port())).kinesis(operation, request);
    }
}
