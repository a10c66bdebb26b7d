package dev.millrace.glue.registry;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.glue.model.Compatibility;
import software.amazon.awssdk.services.glue.model.DataFormat;
import software.amazon.awssdk.services.glue.model.SchemaVersionNumber;
import software.amazon.awssdk.services.glue.model.SchemaVersionStatus;

/** A schema, with a summary of each version in the order of their numbers. This is a stored format. */
record RegisteredSchema(
        SchemaArn arn,
        DataFormat format,
        Rules rules,
        Map<String, String> tags,
        long createdMillis,
        List<VersionSummary> versions) {
    /** What UpdateSchema changes. The checkpoint is the oldest version that new ones are checked against. */
    record Rules(
            Compatibility compatibility,
            long checkpoint,
            @Nullable String description,
            long updatedMillis) {}

    /**
     * One version, without its definition.
     *
     * @param digest of the definition's canonical form
     */
    record VersionSummary(UUID id, long number, SchemaVersionStatus status, String digest, long createdMillis) {
        boolean available() {
            return status == SchemaVersionStatus.AVAILABLE;
        }
    }

    Optional<VersionSummary> latest() {
        return versions.stream().filter(VersionSummary::available).reduce((earlier, later) -> later);
    }

    Optional<VersionSummary> withDigest(String digest) {
        return versions.stream()
                .filter(summary -> summary.digest().equals(digest))
                .reduce((earlier, later) -> later);
    }

    VersionSummary version(SchemaVersionNumber which) {
        boolean latest = Boolean.TRUE.equals(which.latestVersion());
        Long number = which.versionNumber();
        if (latest == (number != null)) {
            throw GlueErrors.invalidInput("Only one of VersionNumber or LatestVersion is required.");
        }
        Optional<VersionSummary> found = number == null
                ? latest()
                : versions.stream()
                        .filter(summary -> summary.number() == number)
                        .findAny();
        return found.orElseThrow(
                () -> arn.versionNotFound(", VersionNumber: " + number + ", isLatestVersion: " + latest));
    }

    RegisteredSchema with(Rules changed) {
        return new RegisteredSchema(arn, format, changed, tags, createdMillis, versions);
    }

    RegisteredSchema withTags(Map<String, String> changed) {
        return new RegisteredSchema(arn, format, rules, changed, createdMillis, versions);
    }

    RegisteredSchema with(VersionSummary added) {
        List<VersionSummary> all =
                Stream.concat(versions.stream(), Stream.of(added)).toList();
        return new RegisteredSchema(arn, format, rules, tags, createdMillis, all);
    }
}
