package dev.millrace.acceptance.firehose;

import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestFirehose;
import java.util.UUID;
import java.util.stream.Stream;
import software.amazon.awssdk.services.glue.GlueClient;
import software.amazon.awssdk.services.glue.model.Column;
import software.amazon.awssdk.services.glue.model.TableInput;

/** A table of the Glue Data Catalog, in a database of its own with the same name. */
public record GlueTable(GlueClient glue, String name) {
    public static final String OPEN_X = "OpenXJsonSerDe: {}";
    public static final String PARQUET = "ParquetSerDe: {}";

    /** Each column is a name, a space and a type. */
    public static GlueTable create(Server server, String... columns) {
        GlueTable table =
                new GlueTable(server.glue(), "t" + UUID.randomUUID().toString().replace("-", ""));
        server.glue().createDatabase(request -> request.databaseInput(database -> database.name(table.name())));
        server.glue().createTable(request -> request.databaseName(table.name()).tableInput(table.inputWith(columns)));
        return table;
    }

    public void update(String... columns) {
        glue.updateTable(request -> request.databaseName(name).tableInput(inputWith(columns)));
    }

    TableInput inputWith(String... columns) {
        return TableInput.builder()
                .name(name)
                .storageDescriptor(storage -> storage.columns(Stream.of(columns)
                        .map(column -> column.split(" ", 2))
                        .map(parts ->
                                Column.builder().name(parts[0]).type(parts[1]).build())
                        .toList()))
                .build();
    }

    /** Returns the member of a destination that converts records by this table. */
    public String conversion(String deserializer, String serializer) {
        return """
                DataFormatConversionConfiguration: {
                  SchemaConfiguration: {RoleARN: '%s', DatabaseName: '%s', TableName: '%s'},
                  InputFormatConfiguration: {Deserializer: {%s}}, OutputFormatConfiguration: {Serializer: {%s}}}""".formatted(TestFirehose.ROLE, name, name, deserializer, serializer);
    }

    public String conversion() {
        return conversion(OPEN_X, PARQUET);
    }
}
