package dev.millrace.acceptance.stored;

import static dev.millrace.acceptance.harness.Json.json;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.Users;
import java.net.URLEncoder;
import java.net.http.HttpRequest;
import java.util.Map;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.glue.GlueClient;
import software.amazon.awssdk.services.glue.model.CreateSchemaResponse;
import software.amazon.awssdk.services.glue.model.TableInput;

/** A sample's uploads, schemas and catalogs. */
record LakeScenario(Server server) {
    /** It is {@link Users#OTHER_ACCOUNT}'s. */
    static final String UPLOADS = "uploads";

    static final String NAMESPACES =
            "/iceberg/v1/" + URLEncoder.encode(ChannelRequest.TABLE_BUCKET_ARN, UTF_8) + "/namespaces";

    private static final String AVRO = "{type: 'record', name: 'Order', fields: [{name: 'id', type: 'long'}%s]}";

    /** Only a server with credentials stores whose a bucket is. */
    void claimBucket() {
        server.s3As("stranger").createBucket(request -> request.bucket(UPLOADS));
    }

    void write() {
        upload();
        register(server.glue());
        describeTable(server.glue());
        post(NAMESPACES, "{namespace: ['tests'], properties: {owner: 'shop'}}");
        post(NAMESPACES + "/tests/tables", """
                {name: 'visits', schema: {type: 'struct', fields: [
                  {id: 1, name: 'id', type: 'long', required: true}, {id: 2, name: 'by', type: 'string', required: false}]}}""");
    }

    private void post(String path, String body) {
        server.raw()
                .send(server.raw()
                        .as("test", path)
                        .header("Content-Type", "application/json")
                        .POST(HttpRequest.BodyPublishers.ofString(json(body).toString())))
                .success();
    }

    private void upload() {
        server.s3()
                .putBucketTagging(request -> request.bucket(UPLOADS)
                        .tagging(
                                tagging -> tagging.tagSet(tag -> tag.key("team").value("shop"))));
        server.s3()
                .putObject(
                        request -> request.bucket(UPLOADS)
                                .key("notes/first.csv")
                                .contentType("text/csv")
                                .metadata(Map.of("origin", "upload")),
                        RequestBody.fromString("a,b\r\n1,2\n"));
    }

    private static void register(GlueClient glue) {
        glue.createRegistry(request -> request.registryName("shop").tags(Map.of("team", "shop")));
        glue.updateRegistry(
                request -> request.registryId(id -> id.registryName("shop")).description("The shop's schemas"));
        CreateSchemaResponse schema = glue.createSchema(request -> request.registryId(id -> id.registryName("shop"))
                .schemaName("order")
                .description("An order")
                .tags(Map.of("team", "shop"))
                .dataFormat("AVRO")
                .compatibility("BACKWARD")
                .schemaDefinition(json(AVRO.formatted("")).toString()));
        glue.registerSchemaVersion(request -> request.schemaId(id -> id.schemaArn(schema.schemaArn()))
                .schemaDefinition(json(AVRO.formatted(", {name: 'note', type: 'string', default: ''}"))
                        .toString()));
        glue.putSchemaVersionMetadata(request -> request.schemaVersionId(schema.schemaVersionId())
                .metadataKeyValue(pair -> pair.metadataKey("stream").metadataValue("orders")));
    }

    private static void describeTable(GlueClient glue) {
        glue.createDatabase(request -> request.databaseInput(
                        database -> database.name("shop").description("The shop's tables"))
                .tags(Map.of("team", "shop")));
        glue.createTable(request -> request.databaseName("shop").tableInput(tableWith("{Name: 'id', Type: 'bigint'}")));
        glue.updateTable(request -> request.databaseName("shop")
                .tableInput(tableWith("{Name: 'id', Type: 'bigint'}, {Name: 'note', Type: 'string'}")));
    }

    static TableInput tableWith(String columns) {
        return Json.fill(TableInput.builder(), json("{Name: 'notes', StorageDescriptor: {Columns: [" + columns + "]}}"))
                .build();
    }
}
