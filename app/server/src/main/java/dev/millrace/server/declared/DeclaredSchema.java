package dev.millrace.server.declared;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.services.glue.model.CreateSchemaRequest;
import software.amazon.awssdk.services.glue.model.GetSchemaRequest;
import software.amazon.awssdk.services.glue.model.GetSchemaResponse;
import software.amazon.awssdk.services.glue.model.GetSchemaVersionRequest;
import software.amazon.awssdk.services.glue.model.GetSchemaVersionResponse;
import software.amazon.awssdk.services.glue.model.GetTagsRequest;
import software.amazon.awssdk.services.glue.model.GetTagsResponse;
import software.amazon.awssdk.services.glue.model.RegisterSchemaVersionRequest;
import software.amazon.awssdk.services.glue.model.RegisterSchemaVersionResponse;
import software.amazon.awssdk.services.glue.model.SchemaId;
import software.amazon.awssdk.services.glue.model.SchemaVersionStatus;
import software.amazon.awssdk.services.glue.model.TagResourceRequest;
import software.amazon.awssdk.services.glue.model.UntagResourceRequest;
import software.amazon.awssdk.services.glue.model.UpdateSchemaRequest;

/** An entry of {@code schemas}. A changed definition is registered as a new version. */
public record DeclaredSchema(String registry, CreateSchemaRequest request) implements Declared {
    private static final String DEFAULTS = "{\"Compatibility\": \"BACKWARD\", \"Description\": \"\"}";

    @Override
    public String title() {
        return "the schema '" + request.schemaName() + "'";
    }

    @Override
    public String id() {
        return "schema/" + registry + "/" + request.schemaName();
    }

    @Override
    public ObjectNode members() {
        return EntryJson.withDefaults(EntryJson.of(request, request.tags()), DEFAULTS)
                .without("RegistryId");
    }

    @Override
    public Optional<Found> find(ServiceApis apis, Caller caller) {
        SdkPojo lookup = GetSchemaRequest.builder().schemaId(schemaId()).build();
        return apis.find(caller, lookup, GetSchemaResponse.class).map(schema -> {
            GetTagsResponse tags = (GetTagsResponse) apis.call(
                    caller,
                    GetTagsRequest.builder().resourceArn(schema.schemaArn()).build());
            ObjectNode members = EntryJson.withDefaults(EntryJson.of(schema, tags.tags()), DEFAULTS);
            SdkPojo latest = GetSchemaVersionRequest.builder()
                    .schemaId(schemaId())
                    .schemaVersionNumber(number -> number.latestVersion(true))
                    .build();
            apis.find(caller, latest, GetSchemaVersionResponse.class)
                    .filter(version -> version.status() == SchemaVersionStatus.AVAILABLE)
                    .ifPresent(version -> members.put("SchemaDefinition", version.schemaDefinition()));
            return new Found(
                    schema.schemaArn(), schema.createdTime(), String.valueOf(schema.schemaCheckpoint()), members);
        });
    }

    /** The compatibility mode is updated first, because it decides whether the new definition is accepted. */
    @Override
    public List<SdkPojo> updates(Found found, Changes changes) {
        List<SdkPojo> updates = new ArrayList<>();
        if (changes.take("/Compatibility")) {
            updates.add(UpdateSchemaRequest.builder()
                    .schemaId(schemaId())
                    .compatibility(changes.wanted("/Compatibility").asText())
                    .schemaVersionNumber(number -> number.versionNumber(Long.valueOf(found.version())))
                    .build());
        }
        if (changes.take("/SchemaDefinition")) {
            updates.add(RegisterSchemaVersionRequest.builder()
                    .schemaId(schemaId())
                    .schemaDefinition(request.schemaDefinition())
                    .build());
        }
        if (changes.take("/Description")) {
            updates.add(UpdateSchemaRequest.builder()
                    .schemaId(schemaId())
                    .description(changes.wanted("/Description").asText())
                    .build());
        }
        updates.addAll(changes.tagCalls(
                tags -> TagResourceRequest.builder()
                        .resourceArn(found.arn())
                        .tagsToAdd(tags)
                        .build(),
                keys -> UntagResourceRequest.builder()
                        .resourceArn(found.arn())
                        .tagsToRemove(keys)
                        .build()));
        return updates;
    }

    @Override
    public void update(ServiceApis apis, Caller caller, SdkPojo update, Changes changes) {
        if (apis.call(caller, update) instanceof RegisterSchemaVersionResponse version
                && version.status() != SchemaVersionStatus.AVAILABLE) {
            throw AwsException.validation("The new definition breaks the schema's Compatibility.");
        }
    }

    private SchemaId schemaId() {
        return SchemaId.builder()
                .registryName(registry)
                .schemaName(request.schemaName())
                .build();
    }
}
