package dev.millrace.server.declared;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.wire.Caller;
import dev.millrace.wire.model.Shapes;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.services.glue.model.CreateTableRequest;
import software.amazon.awssdk.services.glue.model.GetTableRequest;
import software.amazon.awssdk.services.glue.model.GetTableResponse;
import software.amazon.awssdk.services.glue.model.TableInput;
import software.amazon.awssdk.services.glue.model.UpdateTableRequest;

/** An entry of the file's section of tables. */
public record DeclaredTable(String database, TableInput table) implements Declared {
    @Override
    public String title() {
        return "the table '" + database + "." + table.name() + "'";
    }

    @Override
    public String id() {
        return ("table/" + database + "/" + table.name()).toLowerCase(Locale.ROOT);
    }

    @Override
    public SdkPojo request() {
        return CreateTableRequest.builder()
                .databaseName(database)
                .tableInput(table)
                .build();
    }

    @Override
    public ObjectNode members() {
        return EntryJson.withDefaults(EntryJson.of(table), "{\"Parameters\": {}}")
                .without("Name");
    }

    @Override
    public Optional<Found> find(ServiceApis apis, Caller caller) {
        SdkPojo lookup = GetTableRequest.builder()
                .databaseName(database)
                .name(table.name())
                .build();
        return apis.find(caller, lookup, GetTableResponse.class)
                .map(GetTableResponse::table)
                .map(found -> new Found("", found.createTime().toString(), found.versionId(), EntryJson.of(found)));
    }

    @Override
    public List<SdkPojo> updates(Found found, Changes changes) {
        if (!changes.take("")) {
            return List.of();
        }
        TableInput merged = Shapes.fromJson(changes.merged().toString(), TableInput::builder);
        return List.of(UpdateTableRequest.builder()
                .databaseName(database)
                .versionId(found.version())
                .tableInput(merged)
                .build());
    }
}
