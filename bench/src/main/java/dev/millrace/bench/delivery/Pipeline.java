package dev.millrace.bench.delivery;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.bench.load.BenchFailure;
import dev.millrace.bench.rig.Sandbox;
import dev.millrace.bench.rig.Server;
import java.io.IOException;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;

/** An on-demand stream with one channel, whose destination can be blocked so that a backlog builds up. */
final class Pipeline {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String ACCOUNT = "000000000000";
    private static final String BUCKET = """
            {"BucketARN": "arn:aws:s3:::%s", "ExpectedBucketOwner": "000000000000"%s}""";

    private final HttpClient http = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();
    private final Server server;
    private final Path buckets;
    private final String stream;

    /** The stream has the usual shards, and no channel yet. */
    Pipeline(Server server, Sandbox sandbox) {
        this(server, sandbox.resolve("data/buckets"), server.createStreams(1, Server.USUAL_SHARDS).get(0).stream());
        call(
                "Kinesis_20131202.UpdateStreamMode",
                "{\"StreamARN\": \"%s\", \"StreamModeDetails\": {\"StreamMode\": \"ON_DEMAND\"}}"
                        .formatted(streamArn()));
    }

    private Pipeline(Server server, Path buckets, String stream) {
        this.server = server;
        this.buckets = buckets;
        this.stream = stream;
    }

    /** The same stream through another node. */
    Pipeline via(Server node) {
        return new Pipeline(node, buckets, stream);
    }

    String stream() {
        return stream;
    }

    void putOneRecord() {
        call(
                "Kinesis_20131202.PutRecord",
                "{\"StreamName\": \"%s\", \"PartitionKey\": \"k\", \"Data\": \"eA==\"}".formatted(stream));
    }

    /** Returns the directory that the objects go to. */
    Path toObjects() {
        createChannel(
                "{\"RecordFormatType\": \"BYTE_ARRAY\"}",
                "\"S3DestinationConfiguration\": {\"StorageConfiguration\": %s}"
                        .formatted(BUCKET.formatted(
                                "objects",
                                ", \"CompressionType\": \"NONE\", \"OutputKeyTemplate\": \"!{stream-name}/part\"")));
        return buckets.resolve("objects").resolve(stream);
    }

    /** Returns the directory that the Parquet files go to. */
    Path toTable() throws IOException {
        String schema = call(
                        "AWSGlue.CreateSchema",
                        JSON.valueToTree(Map.of(
                                        "SchemaName",
                                        stream,
                                        "DataFormat",
                                        "JSON",
                                        "SchemaDefinition",
                                        Events.JSON_SCHEMA))
                                .toString())
                .path("SchemaArn")
                .asText();
        createChannel("{\"RecordFormatType\": \"JSON\", \"GSRSchemaARN\": \"%s\"}".formatted(schema), """
                "S3TablesDestinationConfiguration": {"DeadLetterQueueS3Configuration": %s, "S3TablesConfigurationList": [{
                  "TableBucketARN": "arn:aws:s3tables:us-east-1:%s:bucket/lake", "Namespace": "bench", "TableName": "%s",
                  "CompressionType": "ZSTD", "PartitionSpec": {"PartitionFields": [{"Transform": "TIME_HOUR", "SourceName": "at"}]}}]}
                """.formatted(
                        BUCKET.formatted("letters", ""), ACCOUNT, table()));
        try (Stream<Path> incarnations =
                Files.list(buckets.resolve("lake/bench").resolve(table()))) {
            return incarnations.findAny().orElseThrow().resolve("data");
        }
    }

    /** Writes while a file stands in the destination's place, and then returns the seconds that delivering takes. */
    double secondsToDrain(Path destination, Runnable writing) throws IOException {
        Files.createFile(destination);
        writing.run();
        // Waits out an attempt that is under way, so that none of its work counts.
        flush();
        Files.delete(destination);
        long startNanos = System.nanoTime();
        JsonNode reply = flush();
        if (!reply.path("complete").asBoolean()) {
            throw new BenchFailure("the flush left " + reply.path("remaining"));
        }
        return (System.nanoTime() - startNanos) / 1e9;
    }

    /** Returns a total from the summary of the table's current snapshot. */
    long tableTotal(String name) {
        String warehouse = URLEncoder.encode("arn:aws:s3tables:us-east-1:" + ACCOUNT + ":bucket/lake", UTF_8);
        JsonNode snapshots = send(request("/iceberg/v1/" + warehouse + "/namespaces/bench/tables/" + table()))
                .at("/metadata/snapshots");
        return snapshots.path(snapshots.size() - 1).path("summary").path(name).asLong();
    }

    private String table() {
        return stream.replace('-', '_');
    }

    private String streamArn() {
        return "arn:aws:kinesis:us-east-1:" + ACCOUNT + ":stream/" + stream;
    }

    private void createChannel(String records, String destination) {
        call("Kinesis_20131202.CreateChannel", """
                {"ChannelName": "%s", "ServiceExecutionRoleARN": "arn:aws:iam::%s:role/bench",
                 "StreamConfigurationList": [{"StreamARN": "%s", "RecordConfiguration": %s}], %s}
                """.formatted(stream, ACCOUNT, streamArn(), records, destination));
        flush();
    }

    private JsonNode flush() {
        return send(
                request("/_millrace/flush").POST(HttpRequest.BodyPublishers.ofString("{\"timeoutSeconds\": 1800}")));
    }

    private JsonNode call(String target, String body) {
        return send(request("/")
                .header("X-Amz-Target", target)
                .header("Content-Type", "application/x-amz-json-1.1")
                .POST(HttpRequest.BodyPublishers.ofString(body)));
    }

    private HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(server.endpoint().uri().resolve(path));
    }

    private JsonNode send(HttpRequest.Builder request) {
        HttpResponse<String> reply = http.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .join();
        try {
            if (reply.statusCode() != 200) {
                throw new IOException(reply.body());
            }
            return JSON.readTree(reply.body());
        } catch (IOException e) {
            throw new BenchFailure("a call to Millrace failed", e);
        }
    }
}
