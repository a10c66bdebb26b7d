package dev.millrace.glue.registry;

import dev.millrace.glue.registry.RegisteredSchema.VersionSummary;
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

/** The operations on the versions of a schema. A new version is checked within the call, so none is ever PENDING. */
record VersionCalls(Schemas schemas, InstantSource clock) {
    private static final int MAX_VERSIONS = 10_000;

    RegisterSchemaVersionResponse register(SchemaArn arn, RegisterSchemaVersionRequest request) {
        VersionSummary summary = schemas.transact(view -> add(view, view.require(arn), request.schemaDefinition()));
        return RegisterSchemaVersionResponse.builder()
                .schemaVersionId(summary.id().toString())
                .versionNumber(summary.number())
                .status(summary.status())
                .build();
    }

    /** Finds or adds the version with this definition. A failed version is checked again, since the rules may have changed. */
    VersionSummary add(Schemas.View view, RegisteredSchema schema, String definition) {
        String digest = SchemaDefinitions.digest(schema.format(), definition);
        Optional<VersionSummary> known = schema.withDigest(digest);
        if (known.isPresent() && known.get().available()) {
            return known.get();
        }
        SchemaDefinitions.check(schema.format(), definition);
        boolean compatible = isCompatible(view, schema, definition);
        if (known.isPresent() && !compatible) {
            return known.get();
        }
        if (view.countVersions(schema.arn().registry().scope()) >= MAX_VERSIONS) {
            throw GlueErrors.tooMany("An account has at most " + MAX_VERSIONS + " schema versions in a region.");
        }
        VersionSummary summary = new VersionSummary(
                UUID.randomUUID(),
                schema.versions().size() + 1L,
                compatible ? SchemaVersionStatus.AVAILABLE : SchemaVersionStatus.FAILURE,
                digest,
                clock.millis());
        view.put(schema.with(summary));
        view.put(new SchemaVersion(
                summary.id(), schema.arn(), summary.number(), schema.format(), definition, List.of()));
        return summary;
    }

    CheckSchemaVersionValidityResponse checkValidity(RegistryArn any, CheckSchemaVersionValidityRequest request) {
        CheckSchemaVersionValidityResponse.Builder reply = CheckSchemaVersionValidityResponse.builder();
        try {
            SchemaDefinitions.check(request.dataFormat(), request.schemaDefinition());
            return reply.valid(true).build();
        } catch (AwsException e) {
            return reply.valid(false).error(e.getMessage()).build();
        }
    }

    GetSchemaByDefinitionResponse getByDefinition(SchemaArn arn, GetSchemaByDefinitionRequest request) {
        RegisteredSchema schema = schemas.transact(view -> view.require(arn));
        VersionSummary summary = schema.withDigest(
                        SchemaDefinitions.digest(schema.format(), request.schemaDefinition()))
                .orElseThrow(() -> {
                    SchemaDefinitions.check(schema.format(), request.schemaDefinition());
                    return arn.versionNotFound("");
                });
        return GetSchemaByDefinitionResponse.builder()
                .schemaVersionId(summary.id().toString())
                .schemaArn(arn.toString())
                .dataFormat(schema.format())
                .status(summary.status())
                .createdTime(GluePage.time(summary.createdMillis()))
                .build();
    }

    GetSchemaVersionResponse get(VersionRef ref, GetSchemaVersionRequest request) {
        VersionRef.Found found = schemas.transact(ref::find);
        VersionSummary summary = found.summary();
        return GetSchemaVersionResponse.builder()
                .schemaVersionId(summary.id().toString())
                .schemaDefinition(found.version().definition())
                .dataFormat(found.schema().format())
                .schemaArn(found.schema().arn().toString())
                .versionNumber(summary.number())
                .status(summary.status())
                .createdTime(GluePage.time(summary.createdMillis()))
                .build();
    }

    ListSchemaVersionsResponse list(SchemaArn arn, ListSchemaVersionsRequest request) {
        RegisteredSchema schema = schemas.transact(view -> view.require(arn));
        GluePage<VersionSummary> page = GluePage.of(
                schema.versions().stream(),
                summary -> HexFormat.of().toHexDigits(summary.number()),
                request.nextToken(),
                request.maxResults());
        return ListSchemaVersionsResponse.builder()
                .schemas(page.map(summary -> SchemaVersionListItem.builder()
                        .schemaArn(arn.toString())
                        .schemaVersionId(summary.id().toString())
                        .versionNumber(summary.number())
                        .status(summary.status())
                        .createdTime(GluePage.time(summary.createdMillis()))
                        .build()))
                .nextToken(page.nextToken())
                .build();
    }

    private static boolean isCompatible(Schemas.View view, RegisteredSchema schema, String definition) {
        Compatibility mode = schema.rules().compatibility();
        List<VersionSummary> earlier = schema.versions().stream()
                .filter(summary -> summary.available()
                        && summary.number() >= schema.rules().checkpoint())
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
                .map(summary -> view.require(schema.arn().registry().scope(), summary.id())
                        .definition())
                .allMatch(old -> (!backward || SchemaDefinitions.canRead(schema.format(), definition, old))
                        && (!forward || SchemaDefinitions.canRead(schema.format(), old, definition)));
    }
}
