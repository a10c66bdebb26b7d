package dev.millrace.acceptance.lake;

import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.RegistrySerializer;
import dev.millrace.acceptance.harness.Server;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.IntConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import software.amazon.awssdk.services.glue.GlueClient;
import software.amazon.awssdk.services.glue.model.CreateSchemaResponse;
import software.amazon.awssdk.services.glue.model.GetRegistryResponse;
import software.amazon.awssdk.services.glue.model.MetadataInfo;
import software.amazon.awssdk.services.glue.model.RegisterSchemaVersionResponse;
import software.amazon.awssdk.services.glue.model.RegistryId;
import software.amazon.awssdk.services.glue.model.RegistryListItem;
import software.amazon.awssdk.services.glue.model.SchemaId;
import software.amazon.awssdk.services.glue.model.SchemaListItem;
import software.amazon.awssdk.services.glue.model.SchemaVersionListItem;

class SchemaRegistryTest {
    private final Server server = Server.shared();
    private final GlueClient glue = server.glue();
    private final String name = "r-" + UUID.randomUUID();
    private final RegistryId registry = RegistryId.builder().registryName(name).build();
    private final SchemaId schema =
            SchemaId.builder().registryName(name).schemaName("s").build();

    @BeforeEach
    void createRegistry() {
        glue.createRegistry(
                request -> request.registryName(name).description("ours").tags(Map.of("team", "data")));
    }

    @AfterEach
    void deleteRegistry() {
        glue.deleteRegistry(request -> request.registryId(registry));

        assertRefused("EntityNotFoundException", () -> glue.getRegistry(request -> request.registryId(registry)));
        assertRefused("EntityNotFoundException", () -> glue.getSchema(request -> request.schemaId(schema)))
                .isEqualTo("Schema is not found. RegistryName: " + name + ", SchemaName: s, SchemaArn: null");
    }

    @Test
    void aRegistryTakesANewDescriptionAndKeepsTheRest() {
        GetRegistryResponse before = glue.getRegistry(request -> request.registryId(id -> id.registryName(name)));
        Server.shared().advanceClock(Duration.ofSeconds(2));

        glue.updateRegistry(
                request -> request.registryId(id -> id.registryName(name)).description("theirs"));

        GetRegistryResponse after = glue.getRegistry(request -> request.registryId(id -> id.registryName(name)));
        assertThat(after.description()).isEqualTo("theirs");
        assertThat(after.createdTime()).isEqualTo(before.createdTime()).isLessThan(after.updatedTime());
        assertThat(glue.getTags(request -> request.resourceArn(after.registryArn()))
                        .tags())
                .containsOnlyKeys("team");
    }

    @Test
    void awsSerializerRegistersWhatItNeedsAndItsDeserializerFindsIt() {
        try (RegistrySerializer serializer = new RegistrySerializer(server, name, "ZLIB")) {
            byte[] first = serializer.serialize(closed("a"), "{\"a\":1}");
            byte[] second = serializer.serialize(closed("a", "b"), "{\"b\":2}");

            assertThat(serializer.deserialize(first).getPayload()).isEqualTo("{\"a\":1}");
            assertThat(serializer.deserialize(second).getSchema()).contains("\"b\"");

            SchemaId registered = SchemaId.builder()
                    .schemaArn("arn:aws:glue:us-east-1:000000000000:schema/default-registry/" + name)
                    .build();
            assertThat(glue.querySchemaVersionMetadata(request -> request.schemaId(registered)
                                    .schemaVersionNumber(number -> number.latestVersion(true)))
                            .metadataInfoMap()
                            .get("x-amz-meta-transport")
                            .metadataValue())
                    .isEqualTo("stream");
        }
    }

    @Test
    void registriesAndSchemasAreDescribedAndListed() {
        GetRegistryResponse described = glue.getRegistry(request -> request.registryId(registry));
        Stream.of("t", "u")
                .forEach(other ->
                        glue.createSchema(request -> request.registryId(id -> id.registryArn(described.registryArn()))
                                .schemaName(other)
                                .dataFormat("JSON")));
        CreateSchemaResponse created = create("JSON", null, closed("a"));

        assertThat(described.description()).isEqualTo("ours");
        assertThat(glue.getTags(request -> request.resourceArn(described.registryArn()))
                        .tags())
                .isEqualTo(Map.of("team", "data"));
        assertThat(glue.listRegistriesPaginator(request -> request.maxResults(1))
                        .registries())
                .map(RegistryListItem::registryName)
                .contains(name);
        assertThat(glue.listSchemasPaginator(
                                request -> request.registryId(registry).maxResults(2))
                        .schemas())
                .map(SchemaListItem::schemaName)
                .containsExactly("s", "t", "u");
        assertThat(List.of(created.compatibilityAsString(), created.schemaCheckpoint(), created.nextSchemaVersion()))
                .isEqualTo(List.of("BACKWARD", 1L, 2L));
        assertRefused("AlreadyExistsException", () -> create("JSON", null, closed("a")));
        assertRefused("AlreadyExistsException", this::createRegistry);

        glue.deleteSchema(request -> request.schemaId(schema));
        assertRefused(
                        "EntityNotFoundException",
                        () -> glue.getSchemaVersion(request -> request.schemaVersionId(created.schemaVersionId())))
                .isEqualTo("Schema is not found");
    }

    @Test
    void aDefinitionIsKnownWhateverItsLayoutAndComesBackAsItWasWritten() {
        String written = "{\"type\": \"object\",\n \"title\": \"é\"}";
        String saved = "\ufeff\r\n{\r\n\t\"title\":\"\\u00e9\", \"type\":\"object\"}\r\n";
        String id = create("JSON", null, written).schemaVersionId();

        assertThat(register(saved).schemaVersionId()).isEqualTo(id);
        assertThat(glue.getSchemaByDefinition(
                                request -> request.schemaId(schema).schemaDefinition(saved))
                        .schemaVersionId())
                .isEqualTo(id);
        assertThat(glue.getSchemaVersion(request -> request.schemaVersionId(id)).schemaDefinition())
                .isEqualTo(written);
        assertRefused(
                        "EntityNotFoundException",
                        () -> glue.getSchemaByDefinition(
                                request -> request.schemaId(schema).schemaDefinition("{}")))
                .startsWith("Schema version is not found.");
        assertRefused(
                        "EntityNotFoundException",
                        () -> glue.getSchemaVersion(request ->
                                request.schemaId(schema).schemaVersionNumber(number -> number.versionNumber(7L))))
                .endsWith("SchemaArn: null, VersionNumber: 7, isLatestVersion: false");
    }

    @ParameterizedTest
    @CsvSource({
        "NONE, AVAILABLE, AVAILABLE",
        "BACKWARD, AVAILABLE, FAILURE",
        "FORWARD, FAILURE, AVAILABLE",
        "FULL, FAILURE, FAILURE"
    })
    void theModeDecidesWhetherAPropertyMayBeAddedOrRemoved(String mode, String added, String removed) {
        create("JSON", mode, closed("a", "b"));

        assertThat(register(closed("a", "b", "c")).statusAsString()).isEqualTo(added);
        assertThat(register(closed("a")).statusAsString()).isEqualTo(removed);
        assertThat(glue.listSchemaVersions(request -> request.schemaId(schema)).schemas())
                .map(SchemaVersionListItem::statusAsString)
                .containsExactly("AVAILABLE", added, removed);
    }

    @Test
    void theAllModesLookBackToTheCheckpoint() {
        create("JSON", "NONE", closed("a"));
        register(closed("b"));
        assertRefused(
                        "InvalidInputException",
                        () -> glue.updateSchema(
                                request -> request.schemaId(schema).compatibility("BACKWARD_ALL")))
                .isEqualTo("Schema version checkpoint is missing.");

        glue.updateSchema(request -> request.schemaId(schema)
                .compatibility("BACKWARD_ALL")
                .schemaVersionNumber(number -> number.versionNumber(1L)));
        assertThat(register(closed("b", "c")).statusAsString()).isEqualTo("FAILURE");
        assertThat(glue.getSchema(request -> request.schemaId(schema)).latestSchemaVersion())
                .isEqualTo(2);

        glue.updateSchema(
                request -> request.schemaId(schema).schemaVersionNumber(number -> number.latestVersion(true)));
        assertThat(register(closed("b", "c")).statusAsString()).isEqualTo("AVAILABLE");
    }

    @Test
    void avroIsCheckedByItsOwnRules() {
        String record = "{\"type\": \"record\", \"name\": \"R\", \"fields\": [%s]}";
        create("AVRO", "BACKWARD", record.formatted(""));

        assertThat(register(record.formatted("{\"name\": \"a\", \"type\": \"int\"}"))
                        .statusAsString())
                .isEqualTo("FAILURE");
        assertThat(register(record.formatted("{\"name\": \"a\", \"type\": \"int\", \"default\": 0}"))
                        .statusAsString())
                .isEqualTo("AVAILABLE");
        assertRefused("InvalidInputException", () -> register("{\"type\": \"nothing\"}"))
                .contains("AVRO");
    }

    @ParameterizedTest
    @CsvSource({
        "NONE,         AVAILABLE, AVAILABLE, AVAILABLE",
        "BACKWARD,     FAILURE,   AVAILABLE, AVAILABLE",
        "BACKWARD_ALL, FAILURE,   AVAILABLE, FAILURE",
        "FORWARD,      AVAILABLE, FAILURE,   AVAILABLE",
        "FORWARD_ALL,  AVAILABLE, FAILURE,   FAILURE",
        "FULL,         FAILURE,   FAILURE,   AVAILABLE",
        "FULL_ALL,     FAILURE,   FAILURE,   FAILURE"
    })
    void protobufIsJudgedUnderEachMode(String mode, String addsRequired, String dropsRequired, String reusesNumber) {
        String message = "syntax = 'proto2'; message Person {%s}";
        String id = "required int32 id = 1; ";
        List<String> statuses = new ArrayList<>();
        for (String third : List.of(id + "required string zip = 3;", "", id + "optional string age = 2;")) {
            create("PROTOBUF", mode, message.formatted(id + "optional int32 age = 2;"));
            assertThat(register(message.formatted(id)).statusAsString()).isEqualTo("AVAILABLE");
            RegisterSchemaVersionResponse version = register(message.formatted(third));
            statuses.add(version.statusAsString());
            String arn = glue.getSchemaVersion(request -> request.schemaVersionId(version.schemaVersionId()))
                    .schemaArn();
            glue.deleteSchema(request -> request.schemaId(schema -> schema.schemaArn(arn)));
        }

        assertThat(statuses).containsExactly(addsRequired, dropsRequired, reusesNumber);
    }

    @ParameterizedTest
    @CsvSource({"PROTOBUF, message A {}, message A {optional B b = 1;}", "AVRO, \"int\", {}", "JSON, {}, []"})
    void aCheckOfValidityAgreesWithCreation(String format, String valid, String invalid) {
        assertThat(glue.checkSchemaVersionValidity(
                                request -> request.dataFormat(format).schemaDefinition(valid))
                        .valid())
                .isTrue();

        var reply = glue.checkSchemaVersionValidity(
                request -> request.dataFormat(format).schemaDefinition(invalid));

        assertThat(reply.valid()).isFalse();
        assertRefused("InvalidInputException", () -> create(format, null, invalid))
                .isEqualTo(reply.error());
    }

    @Test
    void aSecondVersionIsRefusedIfVersioningIsDisabled() {
        create("JSON", "DISABLED", closed("a"));

        assertRefused("InvalidInputException", () -> register(closed("a", "b"))).contains("does not allow versioning");
    }

    @Test
    void badDefinitionsAreRefused() {
        assertThat(List.of(" ", "{", "[]", "{} {}", "{\"type\": \"text\"}", "[".repeat(5000), "x".repeat(170_001)))
                .allSatisfy(
                        definition -> assertRefused("InvalidInputException", () -> create("JSON", null, definition)));
    }

    @Test
    void aVersionHoldsTenPairsOfMetadata() {
        String id = create("JSON", null, closed("a")).schemaVersionId();
        IntConsumer put = value -> glue.putSchemaVersionMetadata(request -> request.schemaVersionId(id)
                .metadataKeyValue(pair -> pair.metadataKey("k" + value % 2).metadataValue("v" + value)));
        IntStream.range(0, 10).forEach(put);

        assertRefused("AlreadyExistsException", () -> put.accept(0));
        assertRefused("ResourceNumberLimitExceededException", () -> put.accept(10));
        Map<String, MetadataInfo> found = glue.querySchemaVersionMetadata(
                        request -> request.schemaVersionId(id).metadataList(pair -> pair.metadataKey("k1")))
                .metadataInfoMap();
        assertThat(found).containsOnlyKeys("k1");
        assertThat(found.get("k1").metadataValue()).isEqualTo("v9");
        assertThat(found.get("k1").otherMetadataValueList()).hasSize(4);
    }

    private CreateSchemaResponse create(String format, String mode, String definition) {
        return glue.createSchema(request -> request.registryId(registry)
                .schemaName("s")
                .dataFormat(format)
                .compatibility(mode)
                .schemaDefinition(definition));
    }

    private RegisterSchemaVersionResponse register(String definition) {
        return glue.registerSchemaVersion(request -> request.schemaId(schema).schemaDefinition(definition));
    }

    private static String closed(String... properties) {
        return Stream.of(properties)
                .map(property -> "\"" + property + "\": {\"type\": \"integer\"}")
                .collect(Collectors.joining(
                        ", ", "{\"type\": \"object\", \"additionalProperties\": false, \"properties\": {", "}}"));
    }
}
