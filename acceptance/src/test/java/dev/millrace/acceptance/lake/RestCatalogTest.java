package dev.millrace.acceptance.lake;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.RawClient;
import dev.millrace.acceptance.harness.Server;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpRequest;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The catalog's own rules. PyIceberg and Iceberg's Java client use it in the tests of channels. */
@Tag("store")
class RestCatalogTest {
    private static final String TABLE = """
            {"name": "%s", "schema": {"type": "struct", "fields": [{"id": 1, "name": "id", "type": "long", "required": true}]}}""";

    private final Server server = Server.shared();
    private final String warehouse = "arn:aws:s3tables:us-east-1:000000000000:bucket/w-" + UUID.randomUUID();
    private final String root = "/iceberg/v1/" + URLEncoder.encode(warehouse, UTF_8);

    @Test
    void theEndpointThatIsHandedOutIsTheOneThatTheClientCalled() {
        JsonNode config = server.raw()
                .send(HttpRequest.newBuilder(
                        URI.create("http://localhost:" + server.port() + "/iceberg/v1/config?warehouse=" + warehouse)))
                .success();

        assertThat("/iceberg/v1/" + config.at("/overrides/prefix").asText()).isEqualTo(root);
        assertThat(config.at("/defaults/s3.endpoint").asText()).isEqualTo("http://localhost:" + server.port());
        server.raw()
                .get("/iceberg/v1/config?warehouse=lake")
                .assertCatalogError(400)
                .contains("ARN");
    }

    @Test
    void namespacesAndTablesComeAndGo() {
        call("POST", "/namespaces", "{\"namespace\": [\"shop\"], \"properties\": {\"a\": \"1\"}}")
                .success();
        call("POST", "/namespaces/shop/properties", "{\"removals\": [\"a\"], \"updates\": {\"b\": \"2\"}}")
                .success();
        call("POST", "/namespaces/shop/tables", TABLE.formatted("old")).success();
        call("POST", "/namespaces/shop/tables", TABLE.formatted("old")).assertCatalogError(409);
        call(
                "POST",
                "/tables/rename",
                "{\"source\": {\"namespace\": [\"shop\"], \"name\": \"old\"}, \"destination\": {\"namespace\": [\"shop\"], \"name\": \"new\"}}");

        assertThat(call("GET", "/namespaces/shop", "").success().get("properties"))
                .hasToString("{\"b\":\"2\"}");
        assertThat(call("GET", "/namespaces/shop/tables", "").success().findValuesAsText("name"))
                .containsExactly("new");
        assertThat(call("HEAD", "/namespaces/shop/tables/old", "").status()).isEqualTo(404);
        call("DELETE", "/namespaces/shop", "").assertCatalogError(409).contains("not empty");
        assertThat(List.of(
                        call("DELETE", "/namespaces/shop/tables/new", "").status(),
                        call("DELETE", "/namespaces/shop", "").status()))
                .containsOnly(204);
        assertThat(call("GET", "/namespaces", "").success().get("namespaces")).isEmpty();
    }

    @Test
    void aTableIsRegisteredByItsMetadataFileUnlessAnotherHasItsFiles() {
        call("POST", "/namespaces", "{\"namespace\": [\"n\"]}").success();
        JsonNode created =
                call("POST", "/namespaces/n/tables", TABLE.formatted("old")).success();
        String file = created.get("metadata-location").asText();

        register("old", file).assertCatalogError(409);
        register("new", file).assertCatalogError(400).contains("Another table");
        register("new", file + "x").assertCatalogError(400).contains("does not exist");
        register("new", "file:/tmp/t.metadata.json").assertCatalogError(400).contains("s3://");
        call("DELETE", "/namespaces/n/tables/old", "");
        register("new", file).success();

        assertThat(call("GET", "/namespaces/n/tables/new", "").success().at("/metadata/table-uuid"))
                .isEqualTo(created.at("/metadata/table-uuid"));
    }

    @Test
    void badRequestsAreRefusedWithTheirCause() {
        call("POST", "/namespaces/absent/tables", TABLE.formatted("t"))
                .assertCatalogError(404)
                .contains("absent");
        call("POST", "/namespaces", "{\"namespace\": [\"a\", \"b\"]}")
                .assertCatalogError(400)
                .contains("small letters");
        call("POST", "/namespaces", "[".repeat(100_000)).assertCatalogError(400);
        call("POST", "/namespaces", "null").assertCatalogError(400);
        call("POST", "/namespaces", "{\"namespace\": [\"n\"]}").success();
        call("POST", "/namespaces/n/tables", TABLE.formatted("../t"))
                .assertCatalogError(400)
                .contains("small letters");
        call("POST", "/namespaces/n/tables", TABLE.formatted("t\", \"location\": \"s3://lake/../../state"))
                .assertCatalogError(400)
                .contains("'..'");
        call("POST", "/namespaces/n/tables", TABLE.formatted("t\", \"location\": \"file:/tmp/t"))
                .assertCatalogError(400)
                .contains("s3://");
        call("GET", "/namespaces/n/views", "").assertCatalogError(406);
        server.raw().post(root + "/namespaces", "{}").assertCatalogError(415);
    }

    private RawClient.Reply register(String name, String file) {
        return call(
                "POST",
                "/namespaces/n/register",
                "{\"name\": \"%s\", \"metadata-location\": \"%s\"}".formatted(name, file));
    }

    private RawClient.Reply call(String method, String path, String body) {
        return server.raw()
                .send(HttpRequest.newBuilder(server.endpoint().resolve(root + path))
                        .header("Content-Type", "application/json")
                        .method(method, HttpRequest.BodyPublishers.ofString(body)));
    }
}
