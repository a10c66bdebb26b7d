package dev.millrace.acceptance.security;

import static dev.millrace.acceptance.harness.Refusals.assertDenied;
import static dev.millrace.acceptance.harness.Users.deny;
import static dev.millrace.acceptance.harness.Users.when;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.RawClient;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.Users;
import java.net.URLEncoder;
import java.net.http.HttpRequest;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import software.amazon.awssdk.services.glue.GlueClient;

/** No call to the catalog or to Glue does in passing what its caller is denied. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class LakeRightsTest {
    private static final String TABLE =
            "{name: 't', schema: {type: 'struct', fields: [{id: 1, name: 'id', type: 'long', required: true}]}}";

    private final Server server = new Users()
            .user(
                    "keeper",
                    Users.EVERYTHING,
                    deny("s3:DeleteObject", "*"),
                    deny("glue:*", "arn:*:table/*/secret"),
                    deny("glue:*", "arn:*:schema/*/secret"))
            .user("bucketless", Users.EVERYTHING, deny("s3:*", "*"))
            .user("local", when(Users.EVERYTHING, "{StringEquals: {'aws:RequestedRegion': 'us-east-1'}}"))
            .launch(Repository.newScratchDirectory())
            .start();

    @AfterAll
    void stop() {
        server.close();
    }

    @Test
    void aPurgeDeletesNoObjectThatItsCallerMayNot() {
        String namespace = createNamespace("keeper", "us-east-1", Server.ACCOUNT, "purged");
        send("keeper", "POST", namespace + "/tables", TABLE).success();

        assertThat(send("keeper", "DELETE", namespace + "/tables/t?purgeRequested=true", "{}")
                        .status())
                .isEqualTo(204);

        assertThat(Lakehouse.local(server).keys("purged", "")).isNotEmpty();
    }

    @Test
    void aStagedTableTakesNoBucketsNameForACallerWithoutRightsToIt() {
        String namespace = createNamespace("bucketless", "us-east-1", Server.ACCOUNT, "wanted");

        send("bucketless", "POST", namespace + "/tables", TABLE.replace("name: 't'", "name: 't', 'stage-create': true"))
                .assertCatalogError(403);

        server.s3As("stranger").createBucket(request -> request.bucket("wanted"));
    }

    @Test
    void theRequestedRegionIsTheWarehouses() {
        assertThat(send("local", "GET", namespacesOf("us-east-1", Server.ACCOUNT, "near"), "{}")
                        .status())
                .isEqualTo(200);
        send("local", "GET", namespacesOf("eu-west-1", Server.ACCOUNT, "far"), "{}")
                .assertCatalogError(403);
    }

    @Test
    void eachAccountHasABucketOfItsOwnForGluesCatalog() {
        assertThat(Map.of("test", Server.ACCOUNT, "stranger", Users.OTHER_ACCOUNT)
                        .entrySet())
                .map(user -> send(
                                user.getKey(),
                                "POST",
                                createNamespace(user.getKey(), "us-east-1", user.getValue(), "glue-catalog")
                                        + "/tables",
                                TABLE)
                        .success()
                        .at("/metadata/location")
                        .asText()
                        .replaceFirst("/db/.*", ""))
                .containsExactlyInAnyOrder("s3://glue-catalog", "s3://glue-catalog-" + Users.OTHER_ACCOUNT);
    }

    @Test
    void aDeniedTableOrSchemaIsNeitherShownNorDeletedThroughItsParent() {
        GlueClient keeper = server.as("keeper", GlueClient.builder());
        keeper.createDatabase(request -> request.databaseInput(database -> database.name("db")));
        keeper.createRegistry(request -> request.registryName("registry"));
        List.of("open", "secret")
                .forEach(name -> server.glue()
                        .createTable(request -> request.databaseName("db").tableInput(table -> table.name(name))));
        server.glue()
                .createSchema(request -> request.registryId(id -> id.registryName("registry"))
                        .schemaName("secret")
                        .dataFormat("JSON")
                        .compatibility("NONE")
                        .schemaDefinition("{}"));

        assertThat(keeper.getTables(request -> request.databaseName("db")).tableList())
                .map(table -> table.name())
                .containsExactly("open");
        assertDenied(() -> keeper.deleteDatabase(request -> request.name("db"))).contains("table/db/secret");
        assertDenied(() -> keeper.deleteRegistry(request -> request.registryId(id -> id.registryName("registry"))))
                .contains("schema/registry/secret");
    }

    private String createNamespace(String key, String region, String account, String bucket) {
        send(key, "POST", namespacesOf(region, account, bucket), "{namespace: ['db']}")
                .success();
        return namespacesOf(region, account, bucket) + "/db";
    }

    private static String namespacesOf(String region, String account, String bucket) {
        return "/iceberg/v1/"
                + URLEncoder.encode("arn:aws:s3tables:%s:%s:bucket/%s".formatted(region, account, bucket), UTF_8)
                + "/namespaces";
    }

    private RawClient.Reply send(String key, String method, String path, String body) {
        return server.raw()
                .send(server.raw()
                        .as(key, path)
                        .header("Content-Type", "application/json")
                        .method(
                                method,
                                HttpRequest.BodyPublishers.ofString(
                                        Json.json(body).toString())));
    }
}
