package dev.millrace.glue.registry;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.glue.registry.RegisteredSchema.VersionSummary;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import dev.millrace.wire.rpc.Service;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import software.amazon.awssdk.core.SdkRequest;
import software.amazon.awssdk.services.glue.model.CheckSchemaVersionValidityRequest;
import software.amazon.awssdk.services.glue.model.CheckSchemaVersionValidityResponse;
import software.amazon.awssdk.services.glue.model.Compatibility;
import software.amazon.awssdk.services.glue.model.GetSchemaByDefinitionRequest;
import software.amazon.awssdk.services.glue.model.GetSchemaByDefinitionResponse;
import software.amazon.awssdk.services.glue.model.GetSchemaVersionRequest;
import software.amazon.awssdk.services.glue.model.GetSchemaVersionResponse;
import software.amazon.awssdk.services.glue.model.ListSchemaVersionsRequest;
import software.amazon.awssdk.services.glue.model.ListSchemaVersionsResponse;
import software.amazon.awssdk.services.glue.model.MetadataInfo;
import software.amazon.awssdk.services.glue.model.MetadataKeyValuePair;
import software.amazon.awssdk.services.glue.model.OtherMetadataValueListItem;
import software.amazon.awssdk.services.glue.model.PutSchemaVersionMetadataRequest;
import software.amazon.awssdk.services.glue.model.PutSchemaVersionMetadataResponse;
import software.amazon.awssdk.services.glue.model.QuerySchemaVersionMetadataRequest;
import software.amazon.awssdk.services.glue.model.QuerySchemaVersionMetadataResponse;
import software.amazon.awssdk.services.glue.model.RegisterSchemaVersionRequest;
import software.amazon.awssdk.services.glue.model.RegisterSchemaVersionResponse;
import software.amazon.awssdk.services.glue.model.SchemaVersionListItem;
import software.amazon.awssdk.services.glue.model.SchemaVersionStatus;

/** The operations on the versions of a schema. A new version is checked within the call, so none is ever PENDING. */
record VersionCalls(Schemas schemas, InstantSource clock) {
    private static final int MAX_VERSIONS = 10_000;
    private static final int MAX_METADATA_PAIRS = 10;

    void route(Service api) {
        api.query("RegisterSchemaVersion", RegisterSchemaVersionRequest::builder, SchemaArn::of, this::register);
        api.query("GetSchemaByDefinition", GetSchemaByDefinitionRequest::builder, SchemaArn::of, this::getByDefinition);
        api.query(
                "CheckSchemaVersionValidity",
                CheckSchemaVersionValidityRequest::builder,
                RegistryArn::all,
                this::checkValidity);
        api.query("GetSchemaVersion", GetSchemaVersionRequest::builder, this::locate, this::get);
        api.query("ListSchemaVersions", ListSchemaVersionsRequest::builder, SchemaArn::of, this::list);
        api.query(
                "PutSchemaVersionMetadata", PutSchemaVersionMetadataRequest::builder, this::locate, this::putMetadata);
        api.query(
                "QuerySchemaVersionMetadata",
                QuerySchemaVersionMetadataRequest::builder,
                this::locate,
                this::queryMetadata);
    }

    private VersionRef locate(Caller caller, SdkRequest request) {
        return VersionRef.of(schemas, caller, request);
    }

    private RegisterSchemaVersionResponse register(SchemaArn arn, RegisterSchemaVersionRequest request) {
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

    private CheckSchemaVersionValidityResponse checkValidity(
            RegistryArn any, CheckSchemaVersionValidityRequest request) {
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

    private GetSchemaVersionResponse get(VersionRef ref, GetSchemaVersionRequest request) {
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

    private ListSchemaVersionsResponse list(SchemaArn arn, ListSchemaVersionsRequest request) {
        RegisteredSchema schema = schemas.transact(view -> view.require(arn));
        GluePage<VersionSummary> page = GluePage.of(
                schema.versions().stream(), summary -> HexFormat.of().toHexDigits(summary.number()), request);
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

    /** A key may have several values. */
    private PutSchemaVersionMetadataResponse putMetadata(VersionRef ref, PutSchemaVersionMetadataRequest request) {
        MetadataKeyValuePair pair = request.metadataKeyValue();
        if (pair.metadataKey() == null || pair.metadataValue() == null) {
            throw GlueErrors.invalidInput("MetadataKey and MetadataValue have to be provided.");
        }
        return schemas.transact(view -> {
            VersionRef.Found found = ref.find(view);
            SchemaVersion version = found.version();
            if (version.metadata().stream().anyMatch(stored -> matches(pair, stored))) {
                throw GlueErrors.alreadyExists("Resource already exist for schema version id: " + version.id()
                        + ", metadata key: " + pair.metadataKey() + ", metadata value: " + pair.metadataValue());
            }
            if (version.metadata().size() >= MAX_METADATA_PAIRS) {
                throw GlueErrors.tooMany("A schema version has at most " + MAX_METADATA_PAIRS + " metadata pairs.");
            }
            view.put(
                    version.with(new SchemaVersion.Metadata(pair.metadataKey(), pair.metadataValue(), clock.millis())));
            SchemaArn arn = version.schema();
            return PutSchemaVersionMetadataResponse.builder()
                    .schemaArn(arn.toString())
                    .schemaName(arn.name())
                    .registryName(arn.registry().name())
                    .latestVersion(found.schema().latest().equals(Optional.of(found.summary())))
                    .versionNumber(version.number())
                    .schemaVersionId(version.id().toString())
                    .metadataKey(pair.metadataKey())
                    .metadataValue(pair.metadataValue())
                    .build();
        });
    }

    private QuerySchemaVersionMetadataResponse queryMetadata(
            VersionRef ref, QuerySchemaVersionMetadataRequest request) {
        SchemaVersion version = schemas.transact(ref::find).version();
        // The newest value of each key comes first.
        SortedMap<String, List<SchemaVersion.Metadata>> byKey = new TreeMap<>();
        version.metadata().stream()
                .filter(stored -> request.metadataList().isEmpty()
                        || request.metadataList().stream().anyMatch(pair -> matches(pair, stored)))
                .forEach(stored -> byKey.computeIfAbsent(stored.key(), key -> new ArrayList<>())
                        .add(0, stored));
        GluePage<Map.Entry<String, List<SchemaVersion.Metadata>>> page =
                GluePage.of(byKey.entrySet().stream(), Map.Entry::getKey, request);
        return QuerySchemaVersionMetadataResponse.builder()
                .schemaVersionId(version.id().toString())
                .metadataInfoMap(page.items().stream()
                        .collect(Collectors.toMap(Map.Entry::getKey, values -> describe(values.getValue()))))
                .nextToken(page.nextToken())
                .build();
    }

    private static boolean matches(MetadataKeyValuePair pair, SchemaVersion.Metadata stored) {
        return requireNonNullElse(pair.metadataKey(), stored.key()).equals(stored.key())
                && requireNonNullElse(pair.metadataValue(), stored.value()).equals(stored.value());
    }

    private static MetadataInfo describe(List<SchemaVersion.Metadata> values) {
        return MetadataInfo.builder()
                .metadataValue(values.get(0).value())
                .createdTime(GluePage.time(values.get(0).createdMillis()))
                .otherMetadataValueList(values.stream()
                        .skip(1)
                        .map(other -> OtherMetadataValueListItem.builder()
                                .metadataValue(other.value())
                                .createdTime(GluePage.time(other.createdMillis()))
                                .build())
                        .toList())
                .build();
    }
}
