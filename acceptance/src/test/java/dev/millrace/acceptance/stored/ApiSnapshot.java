package dev.millrace.acceptance.stored;

import static dev.millrace.acceptance.harness.Json.json;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Server;
import java.net.URLEncoder;
import java.net.http.HttpRequest;
import java.util.Locale;
import java.util.zip.CRC32;
import software.amazon.awssdk.core.ResponseBytes;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.Bucket;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;

/**
 * Lists all that a server holds, and reads each thing, through the public APIs. It keeps the replies as they are on the
 * wire, so that no upgrade of an SDK changes them, each under the question that it answers.
 *
 * <p>Saved samples hold these questions, so they may be added to and not reworded.
 */
final class ApiSnapshot {
    private final Server server;
    private final ObjectNode answers = JsonNodeFactory.instance.objectNode();

    private enum Api {
        KINESIS("Kinesis_20131202", "1.1"),
        FIREHOSE("Firehose_20150804", "1.1"),
        GLUE("AWSGlue", "1.1"),
        DYNAMODB("DynamoDB_20120810", "1.0");

        private final String target;
        private final String jsonVersion;

        Api(String target, String jsonVersion) {
            this.target = target;
            this.jsonVersion = jsonVersion;
        }
    }

    private ApiSnapshot(Server server) {
        this.server = server;
    }

    static ObjectNode of(Server server) {
        ApiSnapshot survey = new ApiSnapshot(server);
        survey.streams();
        survey.deliveries();
        survey.registries();
        survey.dataCatalog();
        survey.icebergCatalog();
        survey.buckets();
        survey.leaseTables();
        return survey.answers;
    }

    private void streams() {
        ask(Api.KINESIS, "DescribeAccountSettings", "");
        for (JsonNode stream : ask(Api.KINESIS, "ListStreams", "").get("StreamSummaries")) {
            String named = "StreamARN: " + stream.get("StreamARN");
            ask(Api.KINESIS, "DescribeStreamSummary", named);
            labels(stream.get("StreamARN"));
            ask(Api.KINESIS, "ListStreamConsumers", named)
                    .findValues("ConsumerARN")
                    .forEach(this::labels);
            for (JsonNode shard : ask(Api.KINESIS, "ListShards", named).get("Shards")) {
                records(named + ", ShardId: " + shard.get("ShardId"));
            }
        }
    }

    private void labels(JsonNode arn) {
        ask(Api.KINESIS, "ListTagsForResource", "ResourceARN: " + arn);
        ask(Api.KINESIS, "GetResourcePolicy", "ResourceARN: " + arn);
    }

    private void records(String shard) {
        ArrayNode records = answers.putArray("GetRecords " + shard.replace('"', '\''));
        JsonNode iterator = call(Api.KINESIS, "GetShardIterator", shard + ", ShardIteratorType: 'TRIM_HORIZON'")
                .get("ShardIterator");
        JsonNode page;
        do {
            page = call(Api.KINESIS, "GetRecords", "ShardIterator: " + iterator);
            page.get("Records").forEach(records::add);
            iterator = page.get("NextShardIterator");
        } while (page.hasNonNull("NextShardIterator") && !page.get("Records").isEmpty());
    }

    private void deliveries() {
        for (JsonNode arn : ask(Api.KINESIS, "ListChannels", "").findValues("ChannelARN")) {
            ask(Api.KINESIS, "DescribeChannel", "ChannelARN: " + arn);
            ask(Api.KINESIS, "ListTagsForResource", "ResourceARN: " + arn);
        }
        for (JsonNode name :
                ask(Api.FIREHOSE, "ListDeliveryStreams", "Limit: 100").get("DeliveryStreamNames")) {
            ask(Api.FIREHOSE, "DescribeDeliveryStream", "DeliveryStreamName: " + name);
            ask(Api.FIREHOSE, "ListTagsForDeliveryStream", "DeliveryStreamName: " + name);
        }
        for (JsonNode trigger :
                get("lambda", "/2015-03-31/event-source-mappings").get("EventSourceMappings")) {
            // It tells of this server's own calls.
            ((ObjectNode) trigger).remove("LastProcessingResult");
            get(
                    "lambda",
                    "/2017-03-31/tags/"
                            + URLEncoder.encode(
                                    trigger.get("EventSourceMappingArn").asText(), UTF_8));
        }
    }

    private void registries() {
        for (JsonNode arn : ask(Api.GLUE, "ListRegistries", "").findValues("RegistryArn")) {
            ask(Api.GLUE, "GetRegistry", "RegistryId: {RegistryArn: " + arn + "}");
            ask(Api.GLUE, "GetTags", "ResourceArn: " + arn);
        }
        for (JsonNode arn : ask(Api.GLUE, "ListSchemas", "").findValues("SchemaArn")) {
            String named = "SchemaId: {SchemaArn: " + arn + "}";
            ask(Api.GLUE, "GetSchema", named);
            ask(Api.GLUE, "GetTags", "ResourceArn: " + arn);
            for (JsonNode id : ask(Api.GLUE, "ListSchemaVersions", named).findValues("SchemaVersionId")) {
                JsonNode version = ask(Api.GLUE, "GetSchemaVersion", "SchemaVersionId: " + id);
                ask(Api.GLUE, "QuerySchemaVersionMetadata", "SchemaVersionId: " + id);
                ask(
                        Api.GLUE,
                        "GetSchemaByDefinition",
                        named + ", SchemaDefinition: " + version.get("SchemaDefinition"));
            }
        }
    }

    private void dataCatalog() {
        for (JsonNode database : ask(Api.GLUE, "GetDatabases", "").get("DatabaseList")) {
            String named = "DatabaseName: " + database.get("Name");
            ask(
                    Api.GLUE,
                    "GetTags",
                    "ResourceArn: 'arn:aws:glue:us-east-1:%s:database/%s'"
                            .formatted(Server.ACCOUNT, database.get("Name").asText()));
            for (JsonNode table : ask(Api.GLUE, "GetTables", named).get("TableList")) {
                ask(Api.GLUE, "GetTableVersions", named + ", TableName: " + table.get("Name"));
            }
        }
    }

    private void icebergCatalog() {
        for (JsonNode name : get("s3tables", LakeScenario.NAMESPACES).get("namespaces")) {
            String namespace = LakeScenario.NAMESPACES + "/" + name.get(0).asText();
            get("s3tables", namespace);
            for (String table : get("s3tables", namespace + "/tables").findValuesAsText("name")) {
                // It has this server's address.
                get("s3tables", namespace + "/tables/" + table).remove("config");
            }
        }
    }

    private void buckets() {
        S3Client s3 = server.s3();
        for (Bucket bucket : s3.listBuckets().buckets()) {
            for (String key : Lakehouse.local(server).keys(bucket.name(), "")) {
                ResponseBytes<GetObjectResponse> object = s3.getObjectAsBytes(
                        request -> request.bucket(bucket.name()).key(key));
                CRC32 checksum = new CRC32();
                checksum.update(object.asByteBuffer());
                // Not its time, nor an ETag that comes from that: git does not keep the times of files.
                answers.putObject("GetObject s3://" + bucket.name() + "/" + key)
                        .put("Crc32", Long.toHexString(checksum.getValue()))
                        .put("ContentType", object.response().contentType())
                        .put("ContentEncoding", object.response().contentEncoding())
                        .set("Metadata", Json.of(object.response().metadata()));
            }
        }
    }

    private void leaseTables() {
        for (JsonNode name : ask(Api.DYNAMODB, "ListTables", "").get("TableNames")) {
            JsonNode table = ask(Api.DYNAMODB, "DescribeTable", "TableName: " + name);
            ask(Api.DYNAMODB, "ListTagsOfResource", "ResourceArn: " + table.at("/Table/TableArn"));
            ask(Api.DYNAMODB, "DescribeContinuousBackups", "TableName: " + name);
            ask(Api.DYNAMODB, "Scan", "TableName: " + name);
        }
    }

    private JsonNode ask(Api api, String operation, String members) {
        JsonNode reply = call(api, operation, members);
        answers.set((operation + " " + members.replace('"', '\'')).strip(), reply);
        return reply;
    }

    private JsonNode call(Api api, String operation, String members) {
        return send(request(api.name().toLowerCase(Locale.ROOT), "/")
                .header("X-Amz-Target", api.target + "." + operation)
                .header("Content-Type", "application/x-amz-json-" + api.jsonVersion)
                .POST(HttpRequest.BodyPublishers.ofString(
                        json("{" + members + "}").toString())));
    }

    private ObjectNode get(String service, String path) {
        ObjectNode reply = (ObjectNode) send(request(service, path));
        answers.set("GET " + path, reply);
        return reply;
    }

    private HttpRequest.Builder request(String service, String path) {
        return HttpRequest.newBuilder(server.endpoint().resolve(path))
                .header(
                        "Authorization",
                        "AWS4-HMAC-SHA256 Credential=test/20150101/us-east-1/" + service
                                + "/aws4_request, SignedHeaders=host, Signature=0");
    }

    private JsonNode send(HttpRequest.Builder request) {
        return server.raw().send(request).success();
    }
}
