package dev.millrace.acceptance.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import software.amazon.awssdk.services.kinesis.model.ChannelDescription;
import software.amazon.awssdk.services.kinesis.model.ChannelStatus;

/** A channel that a {@link ChannelRequest} made, with short ways to see what it has delivered. */
public record TestChannel(Lakehouse house, String arn, String name) implements AutoCloseable {
    private static final Path TABLES_SCRIPT = Repository.ROOT.resolve("acceptance/src/test/clients/python/tables.py");

    /** The same channel on a restarted server, or its table through another server's catalog. */
    public TestChannel via(Lakehouse other) {
        return new TestChannel(other, arn, name);
    }

    public ChannelDescription describe() {
        return house.server()
                .kinesis()
                .describeChannel(request -> request.channelARN(arn))
                .channelDescription();
    }

    public ChannelStatus status() {
        return describe().channelStatus();
    }

    /** Returns why this channel has not caught up, or nothing if it has. */
    public Optional<String> tryFlush() {
        return house.server().flush().stream()
                .filter(left -> left.delivery().equals(arn))
                .map(Server.Remainder::reason)
                .findAny();
    }

    public void flush() {
        assertThat(tryFlush()).isEmpty();
    }

    public List<String> objectKeys() {
        return house.keys(Lakehouse.BUCKET, name + "/objects/");
    }

    public List<String> lines() {
        return house.linesUnder(name + "/objects/");
    }

    public List<JsonNode> deadLetters() {
        return house.linesUnder(name + "/dead/").stream()
                .map(line -> Encoding.JSON.read(line.getBytes(UTF_8)))
                .toList();
    }

    /** Returns each as its code and its message. */
    public List<String> errors() {
        return deadLetters().stream()
                .map(letter -> letter.get("errorCode").asText() + " "
                        + letter.get("errorMessage").asText())
                .toList();
    }

    public IcebergTable table() {
        return new IcebergTable(house, ChannelRequest.NAMESPACE, name);
    }

    /** The table's path in the REST catalog. */
    public String tablePath() {
        return table().path();
    }

    public JsonNode metadata() {
        return table().metadata();
    }

    /** Returns a total of the current snapshot, such as "records". */
    public long total(String what) {
        return table().currentSnapshot()
                .map(snapshot -> snapshot.at("/summary/total-" + what).asLong())
                .orElse(0L);
    }

    /** Returns the keys of the table's files that end like this. */
    public List<String> tableFiles(String suffix) {
        return house.keys("lake", ChannelRequest.NAMESPACE + "/" + name + "/").stream()
                .filter(key -> key.endsWith(suffix))
                .toList();
    }

    /** Runs a command of {@code tables.py}. It signs if it is given a key of {@link Users}. */
    public JsonNode engine(String command, String... key) {
        return engine(
                command,
                house.server().endpoint(),
                ChannelRequest.TABLE_BUCKET_ARN,
                ChannelRequest.NAMESPACE + "." + name,
                key);
    }

    public static JsonNode engine(String command, URI server, String warehouse, String table, String... key) {
        List<String> line = new ArrayList<>(
                List.of(Tools.require("table-readers", "bin/python").toString(), TABLES_SCRIPT.toString()));
        line.addAll(List.of(command, server + "/iceberg", warehouse, table));
        line.addAll(List.of(key));
        String output = Program.run(line.toArray(String[]::new)).successfulOutput();
        return Encoding.JSON.read(output.getBytes(UTF_8));
    }

    /** The ids of the table's rows. */
    public List<Long> ids() {
        return table().ids();
    }

    @Override
    public void close() {
        house.server().kinesis().deleteChannel(request -> request.channelARN(arn));
    }
}
