package dev.millrace.acceptance.lake;

import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Server;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.services.glue.GlueClient;

class GlueTagsTest {
    private static final Map<String, String> FIRST = Map.of("kept", "1", "changed", "1", "removed", "1");

    private final GlueClient glue = Server.shared().glue();
    private final String name = "n-" + UUID.randomUUID();

    @BeforeEach
    void create() {
        glue.createDatabase(
                request -> request.databaseInput(input -> input.name(name)).tags(FIRST));
        glue.createRegistry(request -> request.registryName(name).tags(FIRST));
        glue.createSchema(request -> request.registryId(id -> id.registryName(name))
                .schemaName("s")
                .dataFormat("AVRO")
                .tags(FIRST));
    }

    @AfterEach
    void delete() {
        glue.deleteDatabase(request -> request.name(name));
        glue.deleteRegistry(request -> request.registryId(id -> id.registryName(name)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"database/~", "registry/~", "schema/~/s"})
    void tagsAreAddedChangedAndRemovedWithinTheLimit(String resource) {
        String arn = "arn:aws:glue:us-east-1:" + Server.ACCOUNT + ":" + resource.replace("~", name);
        Map<String, String> tooMany =
                IntStream.range(0, 48).boxed().collect(toMap(number -> "k" + number, number -> ""));

        glue.tagResource(request -> request.resourceArn(arn).tagsToAdd(Map.of("changed", "2", "added", "2")));
        glue.untagResource(request -> request.resourceArn(arn).tagsToRemove("removed", "absent"));

        assertRefused(
                        "InvalidInputException",
                        () -> glue.tagResource(
                                request -> request.resourceArn(arn).tagsToAdd(tooMany)))
                .contains("at most 50 tags");
        assertRefused(
                "EntityNotFoundException",
                () -> glue.tagResource(request -> request.resourceArn(arn + "x").tagsToAdd(FIRST)));
        assertThat(glue.getTags(request -> request.resourceArn(arn)).tags())
                .isEqualTo(Map.of("kept", "1", "changed", "2", "added", "2"));
    }
}
