package dev.millrace.acceptance.harness;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.harness.Json.json;
import static dev.millrace.acceptance.harness.TestFirehose.processor;
import static dev.millrace.acceptance.harness.TestFirehose.processors;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.services.firehose.FirehoseClient;
import software.amazon.awssdk.services.firehose.model.DeliveryStreamDescription;
import software.amazon.awssdk.services.firehose.model.DeliveryStreamStatus;
import software.amazon.awssdk.services.firehose.model.PutRecordBatchResponse;
import software.amazon.awssdk.services.firehose.model.Record;

/**
 * A Firehose stream, with short ways to make it, write to it and see what it has delivered. Settings are given as
 * {@link Json}, in which a tilde stands for the stream's name. Unless they say otherwise, its objects are under {@code
 * ~/data/}, its errors under {@code ~/errors/TYPE/}, and a {@link #BACKUP} under {@code ~/backup/}.
 */
public record TestFirehose(Lakehouse house, String name) implements AutoCloseable {
    public static final String ROLE = "arn:aws:iam::" + Server.ACCOUNT + ":role/firehose";
    public static final String PLACE = "RoleARN: '" + ROLE + "', BucketARN: 'arn:aws:s3:::" + Lakehouse.BUCKET + "'";
    public static final String BUCKET =
            PLACE + ", Prefix: '~/data/', ErrorOutputPrefix: '~/errors/!{firehose:error-output-type}/'";
    public static final String BACKUP =
            "S3BackupMode: 'Enabled', S3BackupConfiguration: {" + PLACE + ", Prefix: '~/backup/'}";

    private static final Path READERS = Repository.ROOT.resolve("acceptance/src/test/clients/python/objects.py");

    /** Gives it a name, and does not create it. */
    public static TestFirehose named(Lakehouse house) {
        return new TestFirehose(house, "hose-" + UUID.randomUUID());
    }

    /** Creates one that takes direct puts. {@code members} are those of its ExtendedS3DestinationConfiguration. */
    public static TestFirehose toS3(Lakehouse house, String members) {
        return named(house).create(s3(members));
    }

    public static TestFirehose toS3(Lakehouse house, TestStream source, String members) {
        return named(house).create(from(source) + ", " + s3(members));
    }

    public static String s3(String members) {
        return "ExtendedS3DestinationConfiguration: "
                + Json.merged(json("{" + BUCKET + "}"), json("{" + members + "}"));
    }

    public static String from(TestStream source) {
        return "DeliveryStreamType: 'KinesisStreamAsSource', KinesisStreamSourceConfiguration: {RoleARN: '" + ROLE
                + "', KinesisStreamARN: '" + source.arn() + "'}";
    }

    public static String processors(String... processors) {
        return "ProcessingConfiguration: {Enabled: true, Processors: [" + String.join(", ", processors) + "]}";
    }

    /** The parameters are names and values in turn. */
    public static String processor(String type, String... parameters) {
        return IntStream.range(0, parameters.length / 2)
                .mapToObj(index -> "{ParameterName: '" + parameters[2 * index] + "', ParameterValue: "
                        + Json.of(parameters[2 * index + 1]) + "}")
                .collect(joining(", ", "{Type: '" + type + "', Parameters: [", "]}"));
    }

    public static String query(String program) {
        return processor("MetadataExtraction", "MetadataExtractionQuery", program, "JsonParsingEngine", "JQ-1.6");
    }

    /** Sends CreateDeliveryStream with these members. */
    public TestFirehose submit(String members) {
        client().createDeliveryStream(request -> Json.fill(request.deliveryStreamName(name), settings(members)));
        return this;
    }

    public TestFirehose create(String members) {
        submit(members);
        eventually().until(() -> describe().deliveryStreamStatus() == DeliveryStreamStatus.ACTIVE);
        return this;
    }

    /** Sends UpdateDestination with these members, for the current version. */
    public void update(String members) {
        client().updateDestination(request -> Json.fill(
                request.deliveryStreamName(name)
                        .currentDeliveryStreamVersionId(describe().versionId())
                        .destinationId("destinationId-000000000001"),
                settings(members)));
    }

    public void updateS3(String members) {
        update("ExtendedS3DestinationUpdate: {" + members + "}");
    }

    public JsonNode settings(String members) {
        return json("{" + members.replace("~", name) + "}");
    }

    /** The same stream on a restarted server. */
    public TestFirehose via(Lakehouse other) {
        return new TestFirehose(other, name);
    }

    public FirehoseClient client() {
        return house.server().firehose();
    }

    public String arn() {
        return "arn:aws:firehose:us-east-1:" + Server.ACCOUNT + ":deliverystream/" + name;
    }

    public DeliveryStreamDescription describe() {
        return client().describeDeliveryStream(request -> request.deliveryStreamName(name))
                .deliveryStreamDescription();
    }

    /** Returns the description of its destination, such as "ExtendedS3". */
    public JsonNode destination(String type) {
        return Json.of(describe().destinations().get(0)).get(type + "DestinationDescription");
    }

    public TestFirehose put(String... texts) {
        return putBytes(Stream.of(texts).map(text -> text.getBytes(UTF_8)).toList());
    }

    /** Puts records that are written as {@link Json}, as proper JSON. */
    public TestFirehose putJson(String... texts) {
        return put(Stream.of(texts).map(text -> json(text).toString()).toArray(String[]::new));
    }

    public TestFirehose putBytes(List<byte[]> records) {
        assertThat(tryPut(records).failedPutCount()).isZero();
        return this;
    }

    public PutRecordBatchResponse tryPut(List<byte[]> records) {
        return client().putRecordBatch(request -> request.deliveryStreamName(name)
                .records(records.stream()
                        .map(bytes -> Record.builder()
                                .data(SdkBytes.fromByteArrayUnsafe(bytes))
                                .build())
                        .toList()));
    }

    /** Returns why each of its deliveries has not caught up, if any has not. */
    public List<String> tryFlush() {
        return house.server().flush().stream()
                .filter(left -> left.delivery().startsWith(arn()))
                .map(Server.Remainder::reason)
                .toList();
    }

    public TestFirehose flush() {
        assertThat(tryFlush()).isEmpty();
        return this;
    }

    /** Returns the keys under {@code ~/FOLDER}. */
    public List<String> keys(String folder) {
        return house.keys(Lakehouse.BUCKET, name + "/" + folder);
    }

    /** Returns each object under {@code ~/FOLDER} as text. */
    public List<String> bodies(String folder) {
        return keys(folder).stream()
                .map(key -> new String(house.read(key), UTF_8))
                .toList();
    }

    public List<String> lines(String folder) {
        return house.linesUnder(name + "/" + folder);
    }

    /** Returns the lines of the error output of one type, or of all for "". */
    public List<JsonNode> errors(String type) {
        return lines("errors/" + type).stream()
                .map(line -> Encoding.JSON.read(line.getBytes(UTF_8)))
                .toList();
    }

    /** Returns each error as the text of its record, a space and its code. */
    public List<String> failures(String type) {
        return errors(type).stream()
                .map(error -> rawText(error) + " "
                        + error.path("errorCode")
                                .asText(error.path("lastErrorCode").asText()))
                .toList();
    }

    public static String rawText(JsonNode error) {
        return new String(Base64.getDecoder().decode(error.get("rawData").asText()), UTF_8);
    }

    public List<Decompressed> decompressed(String folder) {
        return keys(folder).stream().map(house::read).map(Decompressed::of).toList();
    }

    /** Returns the rows of the Parquet files under {@code ~/FOLDER}. */
    public JsonNode rows(String folder) {
        return Parquet.rows(keys(folder).stream().map(house::read).toList());
    }

    /** Runs a command of {@code objects.py} on the objects under {@code ~/FOLDER}. */
    public JsonNode open(String command, String folder) {
        List<String> line = new ArrayList<>(
                List.of(Tools.require("table-readers", "bin/python").toString(), READERS.toString(), command));
        Path copies = Repository.newScratchDirectory();
        for (String key : keys(folder)) {
            try {
                line.add(Files.write(copies.resolve("object-" + line.size()), house.read(key))
                        .toString());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return json(Program.run(line.toArray(String[]::new)).successfulOutput());
    }

    @Override
    public void close() {
        client().deleteDeliveryStream(request -> request.deliveryStreamName(name));
    }
}
