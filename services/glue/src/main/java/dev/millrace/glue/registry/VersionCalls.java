package dev.millrace.glue.registry;

import dev.millrace.wire.AwsException;
import java.time.InstantSource;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import software.amazon.awssdk.services.glue.model.CheckSchemaVersionValidityRequest;
import software.amazon.awssdk.services.glue.model.CheckSchemaVersionValidityResponse;
import software.amazon.awssdk.services.glue.model.Compatibility;
import software.amazon.awssdk.services.glue.model.GetSchemaByDefinitionRequest;
import software.amazon.awssdk.services.glue.model.GetSchemaByDefinitionResponse;
import software.amazon.awssdk.services.glue.model.GetSchemaVersionRequest;
import software.amazon.awssdk.services.glue.model.GetSchemaVersionResponse;
import software.amazon.awssdk.services.glue.model.ListSchemaVersionsRequest;
import software.amazon.awssdk.services.glue.model.ListSchemaVersionsResponse;
import software.amazon.awssdk.services.glue.model.RegisterSchemaVersionRequest;
import software.amazon.awssdk.services.glue.model.RegisterSchemaVersionResponse;
import software.amazon.awssdk.services.glue.model.SchemaVersionListItem;
import software.amazon.awssdk.services.glue.model.SchemaVersionStatus;

/** The operations on the versions of a schema. A new version is judged within the call, so none is ever PENDING. */
record VersionCalls(Schemas schemas, InstantSource clock) {
    private static final int MAX_VERSIONS = 10_000;

    RegisterSchemaVersionResponse register(SchemaArn arn, RegisterSchemaVersionRequest request) {
        RegisteredSchema.Line line = schemas.transact(view -> add(view, view.require(arn), request.schemaDefinition()));
        return RegisterSchemaVersionResponse.builder()
                .schemaVersionId(line.id().toString())
                .versionNumber(line.number())
                .status(line.status())
                .build();
    }

    /** Returns the version with this definition. One that failed is judged again, since the rules may have changed. */
    RegisteredSchema.Line add(Schemas.View view, RegisteredSchema schema, String definition) {
        String digest = Definitions.digest(schema.format(), definition);
        Optional<RegisteredSchema.Line> known = schema.withDigest(digest);
        if (known.isPresent() && known.get().available()) {
            return known.get();
        }
        Definitions.check(schema.format(), definition);
        boolean compatible = isCompatible(view, schema, definition);
        if (known.isPresent() && !compatible) {
            return known.get();
        }
        if (view.countVersions(schema.arn().registry().scope()) >= MAX_VERSIONS) {
            throw GlueErrors.tooMany("An account has at most " + MAX_VERSIONS + " schema versions in a region.");
        }
        RegisteredSchema.Line line = new RegisteredSchema.Line(
                UUID.randomUUID(),
                schema.versions().size() + 1L,
                compatible ? SchemaVersionStatus.AVAILABLE : SchemaVersionStatus.FAILURE,
                digest,
                clock.millis());
        view.put(schema.with(line));
        view.put(new SchemaVersion(line.id(), schema.arn(), line.number(), schema.format(), definition, List.of()));
        return line;
    }

    CheckSchemaVersionValidityResponse checkValidity(RegistryArn any, CheckSchemaVersionValidityRequest request) {
        CheckSchemaVersionValidityResponse.Builder reply = CheckSchemaVersionValidityResponse.builder();
        try {
            Definitions.check(request.dataFormat(), request.schemaDefinition());
            return reply.valid(true).build();
        } catch (AwsException e) {
            return reply.valid(false).error(e.getMessage()).build();
        }
    }

    GetSchemaByDefinitionResponse getByDefinition(SchemaArn arn, GetSchemaByDefinitionRequest request) {
        RegisteredSchema schema = schemas.transact(view -> view.require(arn));
        RegisteredSchema.Line line = schema.withDigest(Definitions.digest(schema.format(), request.schemaDefinition()))
                .orElseThrow(() -> {
                    Definitions.check(schema.format(), request.schemaDefinition());
                    return arn.versionNotFound("");
                });
        return GetSchemaByDefinitionResponse.builder()
                .schemaVersionId(line.id().toString())
                .schemaArn(arn.toString())
                .dataFormat(schema.format())
                .status(line.status())
                .createdTime(GluePage.time(line.createdMillis()))
                .build();
    }

    GetSchemaVersionResponse get(VersionRef ref, GetSchemaVersionRequest request) {
        VersionRef.Found found = schemas.transact(ref::find);
        RegisteredSchema.Line line = found.line();
        return GetSchemaVersionResponse.builder()
                .schemaVersionId(line.id().toString())
                .schemaDefinition(found.version().definition())
                .dataFormat(found.schema().format())
                .schemaArn(found.schema().arn().toString())
                .versionNumber(line.number())
                .status(line.status())
                .createdTime(GluePage.time(line.createdMillis()))
                .build();
    }

    ListSchemaVersionsResponse list(SchemaArn arn, ListSchemaVersionsRequest request) {
        RegisteredSchema schema = schemas.transact(view -> view.require(arn));
        GluePage<RegisteredSchema.Line> page = GluePage.of(
                schema.versions().stream(),
                line -> HexFormat.of().toHexDigits(line.number()),
                request.nextToken(),
                request.maxResults());
        return ListSchemaVersionsResponse.builder()
                .schemas(page.map(line -> SchemaVersionListItem.builder()
                        .schemaArn(arn.toString())
                        .schemaVersionId(line.id().toString())
                        .versionNumber(line.number())
                        .status(line.status())
                        .createdTime(GluePage.time(line.createdMillis()))
                        .build()))
                .nextToken(page.nextToken())
                .build();
    }

    private static boolean isCompatible(Schemas.View view, RegisteredSchema schema, String definition) {
        Compatibility mode = schema.rules().compatibility();
        List<RegisteredSchema.Line> earlier = schema.versions().stream()
                .filter(line ->
                        line.available() && line.number() >= schema.rules().checkpoint())
                .toList();
        if (earlier.isEmpty() || mode == Compatibility.NONE) {
            return true;
        }
        if (mode == Compatibility.DISABLED) {
            throw GlueErrors.invalidInput(
                    "Compatibility DISABLED does not allow versioning. SchemaArn: " + schema.arn());
        }
        boolean backward = !mode.name().startsWith("FORWARD");
        boolean forward = !mode.name().startsWith("BACKWARD");
        return earlier.stream()
                .skip(mode.name().endsWith("_ALL") ? 0 : earlier.size() - 1)
                .map(line ->
                        view.require(schema.arn().registry().scope(), line.id()).definition())
                .allMatch(old -> (!backward || Definitions.canRead(schema.format(), definition, old))
                        && (!forward || Definitions.canRead(schema.format(), old, definition)));
    }
}
