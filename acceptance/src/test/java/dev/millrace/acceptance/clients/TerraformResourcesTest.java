package dev.millrace.acceptance.clients;

import static dev.millrace.acceptance.harness.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.StubServer;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestFunction;
import dev.millrace.acceptance.harness.TestStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.lambda.model.EventSourceMappingConfiguration;

/** The resources that the example does not have are applied, updated and destroyed, with no drift between. */
@Tag("slow")
class TerraformResourcesTest {
    private static final String FILES = "acceptance/src/test/clients/terraform/";

    private Server server;

    @BeforeEach
    void start() throws IOException {
        Path directory = Repository.newScratchDirectory();
        Path config = Files.writeString(
                directory.resolve("millrace.yaml"),
                "endpoints: {'https://search.test': '%s'}".formatted(StubServer.address()));
        server = Launch.on(directory.resolve("data")).with("--config", config).start();
    }

    @AfterEach
    void stop() {
        server.close();
    }

    @Test
    void bucketsGlueEncryptionAndTheFirehoseStreamsThatUseThem() throws IOException {
        Tofu tofu = new Tofu(server, FILES + "lake.tf");
        Lakehouse house = Lakehouse.local(server);

        assertThat(tofu.apply("revision = 1")).contains("8 added, 0 changed, 0 destroyed");
        assertThat(tofu.apply("revision = 2")).contains("0 added, 8 changed, 0 destroyed");
        new TestFirehose(house, "parquet").putJson("{page: '/'}").flush();
        assertThat(house.keys("lake", "")).singleElement().asString().endsWith(".parquet");

        assertThat(tofu.destroy()).contains("8 destroyed");
        assertThat(server.s3().listBuckets().buckets()).isEmpty();
        assertThat(server.glue().listRegistries(request -> {}).registries()).isEmpty();
        assertThat(server.glue().getDatabases(request -> {}).databaseList()).isEmpty();
        assertThat(server.firehose().listDeliveryStreams().deliveryStreamNames())
                .isEmpty();
        assertThat(server.filteredLog()).isEmpty();
    }

    @Test
    void eventSourceMappings() throws IOException {
        Tofu tofu = new Tofu(server, FILES + "trigger.tf");
        TestStream plain = TestStream.create(server.kinesis(), 1);
        TestStream tuned = TestStream.create(server.kinesis(), 1);
        TestFunction function = TestFunction.replying(call -> StubServer.Reply.of(200, "null"));
        String variables = """
                plain_stream_arn = "%s"
                tuned_stream_arn = "%s"
                function_arn     = "%s"
                """.formatted(plain.arn(), tuned.arn(), function.arn());

        assertThat(tofu.apply(variables)).contains("2 added, 0 changed, 0 destroyed");
        assertThat(mappingOf(tuned).filterCriteria().filters()).hasSize(1);
        plain.put("first");
        eventually().until(() -> function.calls().size() == 1);

        assertThat(tofu.apply(variables + "revised = true")).contains("0 added, 2 changed, 0 destroyed");
        assertThat(mappingOf(plain).state()).isEqualTo("Disabled");
        String arn = mappingOf(tuned).eventSourceMappingArn();
        assertThat(server.lambda().listTags(request -> request.resource(arn)).tags())
                .isEqualTo(Map.of("team", "data"));
        tuned.put("what the filter would have dropped");
        eventually().until(() -> function.calls().size() == 2);

        assertThat(tofu.destroy()).contains("2 destroyed");
        assertThat(server.lambda().listEventSourceMappings().eventSourceMappings())
                .isEmpty();
        assertThat(server.filteredLog()).isEmpty();
    }

    private EventSourceMappingConfiguration mappingOf(TestStream source) {
        return server.lambda()
                .listEventSourceMappings(request -> request.eventSourceArn(source.arn()))
                .eventSourceMappings()
                .get(0);
    }
}
