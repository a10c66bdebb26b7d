package dev.millrace.acceptance.firehose;

import static dev.millrace.acceptance.harness.Json.json;
import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Server;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import software.amazon.awssdk.services.glue.GlueClient;
import software.amazon.awssdk.services.glue.model.Database;
import software.amazon.awssdk.services.glue.model.TableInput;
import software.amazon.awssdk.services.glue.model.TableVersion;

@Tag("store")
class DataCatalogTest {
    private final GlueClient glue = Server.shared().glue();
    private final GlueTable table = GlueTable.create(Server.shared(), "a int");
    private final String name = table.name();

    @Test
    void aDatabaseComesBackAsItWasGivenUnderItsNameInLowerCase() {
        String other = name + "/Other";
        glue.createDatabase(request -> request.tags(Map.of("k", "v"))
                .databaseInput(input -> input.name(other).description("first")));
        glue.updateDatabase(request ->
                request.name(other).databaseInput(input -> input.name(other).locationUri("s3://b")));

        assertThat(Json.merged(
                        Json.of(glue.getDatabase(request -> request.name(other)).database()),
                        json("{CreateTime: null}")))
                .isEqualTo(json(
                        "{Name: '" + name + "/other', LocationUri: 's3://b', CatalogId: '" + Server.ACCOUNT + "'}"));
        assertThat(glue.getTags(request ->
                                request.resourceArn("arn:aws:glue:us-east-1:" + Server.ACCOUNT + ":database/" + other))
                        .tags())
                .isEqualTo(Map.of("k", "v"));
        assertThat(glue.getDatabasesPaginator(request -> request.maxResults(2)).stream()
                        .flatMap(page -> page.databaseList().stream())
                        .map(Database::name))
                .contains(name, name + "/other")
                .isSorted();
        assertThat(glue.getTables(request -> request.databaseName(other)).tableList())
                .isEmpty();
        assertRefused(
                "AlreadyExistsException",
                () -> glue.createDatabase(
                        request -> request.databaseInput(input -> input.name(name.toUpperCase(Locale.ROOT)))));
    }

    @Test
    void eachUpdateOfATableIsAVersionUnlessItSkipsTheArchive() {
        table.update("b int");
        glue.updateTable(request -> request.databaseName(name)
                .tableInput(table.inputWith("c int"))
                .skipArchive(true)
                .versionId("1"));

        assertThat(glue.getTableVersions(request -> request.databaseName(name).tableName(name))
                        .tableVersions())
                .map(TableVersion::versionId)
                .containsExactly("2", "0");
        assertThat(glue.getTable(request -> request.databaseName(name).name(name))
                        .table()
                        .storageDescriptor())
                .isEqualTo(table.inputWith("c int").storageDescriptor());
        assertThat(glue.getTableVersion(request ->
                                request.databaseName(name).tableName(name).versionId("0"))
                        .tableVersion()
                        .table()
                        .storageDescriptor())
                .isEqualTo(table.inputWith("a int").storageDescriptor());
        assertRefused(
                "ConcurrentModificationException",
                () -> glue.updateTable(request ->
                        request.databaseName(name).tableInput(table.inputWith()).versionId("1")));
    }

    @Test
    void deletingADatabaseTakesItsTablesWithIt() {
        table.update("b int");
        glue.deleteDatabase(request -> request.name(name));
        assertRefused("EntityNotFoundException", () -> glue.getTables(request -> request.databaseName(name)))
                .isEqualTo("Database %s not found.", name);

        glue.createDatabase(request -> request.databaseInput(input -> input.name(name)));
        assertRefused(
                        "EntityNotFoundException",
                        () -> glue.deleteTable(
                                request -> request.databaseName(name).name(name)))
                .isEqualTo("Table %s not found.", name);
        glue.createTable(request -> request.databaseName(name).tableInput(table.inputWith()));
        assertThat(glue.getTableVersions(request -> request.databaseName(name).tableName(name))
                        .tableVersions())
                .hasSize(1);
    }

    @Test
    void whatTheCatalogCannotDoIsRefusedByName() {
        assertRefused(
                        "InvalidInputException",
                        () -> glue.getTables(
                                request -> request.databaseName(name).expression("a*")))
                .startsWith("Expression is not supported");
        assertRefused(
                        "InvalidInputException",
                        () -> glue.createTable(request -> request.databaseName(name)
                                .tableInput(input -> input.name("t"))
                                .partitionIndexes(index -> index.indexName("i").keys("k"))))
                .startsWith("PartitionIndexes is not supported");
        assertRefused(
                "AccessDeniedException",
                () -> glue.getDatabase(
                        request -> request.catalogId("111111111111").name(name)));
        assertThat(glue.getPartitionIndexes(
                                request -> request.databaseName(name).tableName(name))
                        .partitionIndexDescriptorList())
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            SchemaVersionNumber: 1                                                     | either SchemaId or SchemaVersionId
            SchemaId: {SchemaName: 's'}, SchemaVersionId: '%s'                         | either SchemaId or SchemaVersionId
            SchemaId: {RegistryName: 'r'}                                              | SchemaName and RegistryName has
            SchemaId: {SchemaName: 's', SchemaArn: 'arn:aws:glue:us-east-1:0:schema/s'} | SchemaName and RegistryName has
            """)
    void aReferenceNamesItsSchemaInOneWay(String members, String complaint) {
        Function<String, TableInput> referring = reference -> {
            TableInput.Builder input = TableInput.builder().name(name);
            Json.fill(
                    input,
                    json("{StorageDescriptor: {SchemaReference: {" + reference.formatted(UUID.randomUUID()) + "}}}"));
            return input.build();
        };
        TableInput wrong = referring.apply(members);

        assertRefused(
                        "InvalidInputException",
                        () -> glue.createTable(
                                request -> request.databaseName(name).tableInput(wrong)))
                .contains(complaint);
        assertRefused(
                        "InvalidInputException",
                        () -> glue.updateTable(
                                request -> request.databaseName(name).tableInput(wrong)))
                .contains(complaint);
        // Terraform sends a number with an id.
        glue.updateTable(request -> request.databaseName(name)
                .tableInput(referring.apply("SchemaVersionId: '%s', SchemaVersionNumber: 1")));
    }
}
