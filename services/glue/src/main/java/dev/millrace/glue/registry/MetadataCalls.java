package dev.millrace.glue.registry;

import static java.util.Objects.requireNonNullElse;

import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import software.amazon.awssdk.services.glue.model.MetadataInfo;
import software.amazon.awssdk.services.glue.model.MetadataKeyValuePair;
import software.amazon.awssdk.services.glue.model.OtherMetadataValueListItem;
import software.amazon.awssdk.services.glue.model.PutSchemaVersionMetadataRequest;
import software.amazon.awssdk.services.glue.model.PutSchemaVersionMetadataResponse;
import software.amazon.awssdk.services.glue.model.QuerySchemaVersionMetadataRequest;
import software.amazon.awssdk.services.glue.model.QuerySchemaVersionMetadataResponse;

/** The operations on a version's metadata. A key may have several values. */
record MetadataCalls(Schemas schemas, InstantSource clock) {
    private static final int MAX_PAIRS = 10;

    PutSchemaVersionMetadataResponse put(VersionRef ref, PutSchemaVersionMetadataRequest request) {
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
            if (version.metadata().size() >= MAX_PAIRS) {
                throw GlueErrors.tooMany("A schema version has at most " + MAX_PAIRS + " metadata pairs.");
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

    QuerySchemaVersionMetadataResponse query(VersionRef ref, QuerySchemaVersionMetadataRequest request) {
        SchemaVersion version = schemas.transact(ref::find).version();
        // The newest value of each key comes first.
        SortedMap<String, List<SchemaVersion.Metadata>> byKey = new TreeMap<>();
        version.metadata().stream()
                .filter(stored -> request.metadataList().isEmpty()
                        || request.metadataList().stream().anyMatch(pair -> matches(pair, stored)))
                .forEach(stored -> byKey.computeIfAbsent(stored.key(), key -> new ArrayList<>())
                        .add(0, stored));
        GluePage<Map.Entry<String, List<SchemaVersion.Metadata>>> page =
                GluePage.of(byKey.entrySet().stream(), Map.Entry::getKey, request.nextToken(), request.maxResults());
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
