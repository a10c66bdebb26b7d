package dev.millrace.glue.registry;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.glue.registry.RegisteredSchema.VersionSummary;
import dev.millrace.wire.Caller;
import dev.millrace.wire.rpc.Operation;
import dev.millrace.wire.rpc.Service;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import software.amazon.awssdk.services.glue.model.Compatibility;
import software.amazon.awssdk.services.glue.model.CreateSchemaRequest;
import software.amazon.awssdk.services.glue.model.CreateSchemaResponse;
import software.amazon.awssdk.services.glue.model.DeleteSchemaRequest;
import software.amazon.awssdk.services.glue.model.DeleteSchemaResponse;
import software.amazon.awssdk.services.glue.model.GetSchemaRequest;
import software.amazon.awssdk.services.glue.model.GetSchemaResponse;
import software.amazon.awssdk.services.glue.model.ListSchemasRequest;
import software.amazon.awssdk.services.glue.model.ListSchemasResponse;
import software.amazon.awssdk.services.glue.model.SchemaListItem;
import software.amazon.awssdk.services.glue.model.SchemaStatus;
import software.amazon.awssdk.services.glue.model.UpdateSchemaRequest;
import software.amazon.awssdk.services.glue.model.UpdateSchemaResponse;

/** The operations on whole schemas. */
record SchemaCalls(Schemas schemas, VersionCalls versions, InstantSource clock) {
    void route(Service api) {
        api.query("CreateSchema", CreateSchemaRequest::builder, SchemaCalls::locateNew, this::create)
                .needs(Operation.Needs.andToTag("glue:TagResource"));
        api.query("GetSchema", GetSchemaRequest::builder, SchemaArn::of, this::get);
        api.query("ListSchemas", ListSchemasRequest::builder, SchemaCalls::locateListed, this::list);
        api.query("UpdateSchema", UpdateSchemaRequest::builder, SchemaArn::of, this::update);
        api.query("DeleteSchema", DeleteSchemaRequest::builder, SchemaArn::of, this::delete);
    }

    private static SchemaArn locateNew(Caller caller, CreateSchemaRequest request) {
        return new SchemaArn(
                request.registryId() == null
                        ? new RegistryArn(caller.scope(), RegistryArn.DEFAULT_NAME)
                        : RegistryArn.of(caller, request),
                request.schemaName());
    }

    private static RegistryArn locateListed(Caller caller, ListSchemasRequest request) {
        return request.registryId() == null ? RegistryArn.all(caller, request) : RegistryArn.of(caller, request);
    }

    private CreateSchemaResponse create(SchemaArn arn, CreateSchemaRequest request) {
        return schemas.transact(view -> {
            long now = clock.millis();
            RegistryArn registry = arn.registry();
            // Rewriting the registry makes a concurrent deletion of it conflict, so that it cannot miss this schema.
            view.put(
                    registry.name().equals(RegistryArn.DEFAULT_NAME)
                            ? view.find(registry).orElseGet(() -> new Registry(registry, null, Map.of(), now, null))
                            : view.require(registry));
            if (view.find(arn).isPresent()) {
                throw GlueErrors.alreadyExists(
                        "Schema already exists. RegistryName: " + registry.name() + ", SchemaName: " + arn.name());
            }
            RegisteredSchema.Rules rules = new RegisteredSchema.Rules(
                    requireNonNullElse(request.compatibility(), Compatibility.BACKWARD), 1, request.description(), now);
            RegisteredSchema schema =
                    new RegisteredSchema(arn, request.dataFormat(), rules, request.tags(), now, List.of());
            view.put(schema);
            VersionSummary first =
                    request.schemaDefinition() == null ? null : versions.add(view, schema, request.schemaDefinition());
            return CreateSchemaResponse.builder()
                    .registryName(registry.name())
                    .registryArn(registry.toString())
                    .schemaName(arn.name())
                    .schemaArn(arn.toString())
                    .description(rules.description())
                    .dataFormat(schema.format())
                    .compatibility(rules.compatibility())
                    .schemaCheckpoint(rules.checkpoint())
                    .latestSchemaVersion(first == null ? 0 : first.number())
                    .nextSchemaVersion(first == null ? 1 : first.number() + 1)
                    .schemaStatus(SchemaStatus.AVAILABLE)
                    .tags(schema.tags())
                    .schemaVersionId(first == null ? null : first.id().toString())
                    .schemaVersionStatus(first == null ? null : first.status())
                    .build();
        });
    }

    private GetSchemaResponse get(SchemaArn arn, GetSchemaRequest request) {
        RegisteredSchema schema = schemas.transact(view -> view.require(arn));
        return GetSchemaResponse.builder()
                .registryName(arn.registry().name())
                .registryArn(arn.registry().toString())
                .schemaName(arn.name())
                .schemaArn(arn.toString())
                .description(schema.rules().description())
                .dataFormat(schema.format())
                .compatibility(schema.rules().compatibility())
                .schemaCheckpoint(schema.rules().checkpoint())
                .latestSchemaVersion(schema.latest().map(VersionSummary::number).orElse(0L))
                .nextSchemaVersion(schema.versions().size() + 1L)
                .schemaStatus(SchemaStatus.AVAILABLE)
                .createdTime(GluePage.time(schema.createdMillis()))
                .updatedTime(GluePage.time(schema.rules().updatedMillis()))
                .build();
    }

    private ListSchemasResponse list(RegistryArn registry, ListSchemasRequest request) {
        GluePage<RegisteredSchema> page = schemas.transact(view -> GluePage.of(
                request.registryId() == null
                        ? view.schemasOf(registry.scope())
                        : view.schemasOf(view.require(registry).arn()),
                schema -> schema.arn().key(),
                request));
        return ListSchemasResponse.builder()
                .schemas(page.map(schema -> SchemaListItem.builder()
                        .registryName(schema.arn().registry().name())
                        .schemaName(schema.arn().name())
                        .schemaArn(schema.arn().toString())
                        .description(schema.rules().description())
                        .schemaStatus(SchemaStatus.AVAILABLE)
                        .createdTime(GluePage.time(schema.createdMillis()))
                        .updatedTime(GluePage.time(schema.rules().updatedMillis()))
                        .build()))
                .nextToken(page.nextToken())
                .build();
    }

    private UpdateSchemaResponse update(SchemaArn arn, UpdateSchemaRequest request) {
        if (request.compatibility() != null && request.schemaVersionNumber() == null) {
            throw GlueErrors.invalidInput("Schema version checkpoint is missing.");
        }
        return schemas.transact(view -> {
            RegisteredSchema schema = view.require(arn);
            RegisteredSchema.Rules before = schema.rules();
            VersionSummary checkpoint =
                    request.schemaVersionNumber() == null ? null : schema.version(request.schemaVersionNumber());
            if (checkpoint != null && !checkpoint.available()) {
                throw GlueErrors.invalidInput("A version in FAILURE cannot be the checkpoint.");
            }
            view.put(schema.with(new RegisteredSchema.Rules(
                    requireNonNullElse(request.compatibility(), before.compatibility()),
                    checkpoint == null ? before.checkpoint() : checkpoint.number(),
                    request.description() == null ? before.description() : request.description(),
                    clock.millis())));
            return UpdateSchemaResponse.builder()
                    .schemaArn(arn.toString())
                    .schemaName(arn.name())
                    .registryName(arn.registry().name())
                    .build();
        });
    }

    private DeleteSchemaResponse delete(SchemaArn arn, DeleteSchemaRequest request) {
        return schemas.transact(view -> {
            view.delete(arn);
            return DeleteSchemaResponse.builder()
                    .schemaArn(arn.toString())
                    .schemaName(arn.name())
                    .status(SchemaStatus.DELETING)
                    .build();
        });
    }
}
