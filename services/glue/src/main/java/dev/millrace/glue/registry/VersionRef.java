package dev.millrace.glue.registry;

import static java.util.Objects.requireNonNull;

import dev.millrace.base.Arn;
import dev.millrace.glue.registry.RegisteredSchema.VersionSummary;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Resource;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.SdkRequest;
import software.amazon.awssdk.services.glue.model.SchemaId;
import software.amazon.awssdk.services.glue.model.SchemaVersionNumber;

/** A version as a request names it: by its id, or by its schema and its number. */
record VersionRef(
        Resource owner, @Nullable UUID id, @Nullable SchemaVersionNumber number) implements Resource {
    record Found(RegisteredSchema schema, VersionSummary summary, SchemaVersion version) {}

    static VersionRef of(Schemas schemas, Caller caller, SdkRequest request) {
        Optional<String> id = request.getValueForField("SchemaVersionId", String.class);
        Optional<SchemaId> schema = request.getValueForField("SchemaId", SchemaId.class);
        Optional<SchemaVersionNumber> number =
                request.getValueForField("SchemaVersionNumber", SchemaVersionNumber.class);
        if (id.isPresent() && schema.isEmpty() && number.isEmpty()) {
            UUID version = UUID.fromString(id.get());
            // Policies name schemas, so an unknown id needs the permission on all of them.
            Resource all = () -> new Arn("glue", caller.scope(), "schema/*");
            SchemaArn owner = schemas.schemaOf(caller.scope(), version).orElse(null);
            return new VersionRef(owner == null ? all : owner, version, null);
        }
        if (id.isPresent() || schema.isEmpty() || number.isEmpty()) {
            throw GlueErrors.invalidInput(
                    "Either SchemaVersionId, or SchemaId and SchemaVersionNumber, has to be provided.");
        }
        return new VersionRef(SchemaArn.of(caller, request), null, number.get());
    }

    Found find(Schemas.View view) {
        UUID wanted = id != null
                ? id
                : view.require((SchemaArn) owner)
                        .version(requireNonNull(number))
                        .id();
        SchemaVersion version = view.require(arn().scope(), wanted);
        RegisteredSchema schema = view.require(version.schema());
        SchemaVersionNumber which =
                SchemaVersionNumber.builder().versionNumber(version.number()).build();
        return new Found(schema, schema.version(which), version);
    }

    @Override
    public Arn arn() {
        return owner.arn();
    }
}
