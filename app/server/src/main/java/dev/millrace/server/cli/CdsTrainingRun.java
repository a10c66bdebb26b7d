package dev.millrace.server.cli;

import dev.millrace.server.Server;
import dev.millrace.server.ServerSettings;
import dev.millrace.server.demo.Calls;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.file.PathUtils;

/** Starts a server, uses it and stops, so that the launcher can archive the classes that every start loads. */
public final class CdsTrainingRun {
    private CdsTrainingRun() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Main.prepareLibraries();
        Path data = Files.createTempDirectory("millrace-cds-");
        // Loads the classes of the other commands, so that those start quickly too.
        Main.commandLine(Map.of(), InstantSource.system());
        ServerSettings settings = Main.settingsOf(
                List.of("--port", "0", "--data", data.toString()), Map.of(), ServerSettings.sameClassPath());
        try (Server server = new Server(settings, InstantSource.system())) {
            Calls calls = new Calls(URI.create("http://127.0.0.1:" + server.port()));
            calls.kinesis("CreateStream", Map.of("StreamName", "s"));
            calls.kinesis("ListStreams", Map.of());
            calls.kinesis("PutRecord", Map.of("StreamName", "s", "PartitionKey", "k", "Data", ""));
            calls.kinesis(
                    "GetRecords",
                    calls.kinesis(
                            "GetShardIterator",
                            Map.of("StreamName", "s", "ShardId", "shardId-0", "ShardIteratorType", "LATEST")));
        } finally {
            PathUtils.deleteDirectory(data);
        }
    }
}
