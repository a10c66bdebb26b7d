package dev.millrace.glue.registry;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A registry. This is a stored format. {@code updatedMillis} is null until the first UpdateRegistry. */
record Registry(
        RegistryArn arn,
        @Nullable String description,
        Map<String, String> tags,
        long createdMillis,
        @Nullable Long updatedMillis) {
    long changedMillis() {
        return updatedMillis == null ? createdMillis : updatedMillis;
    }

    Registry withTags(Map<String, String> changed) {
        return new Registry(arn, description, changed, createdMillis, updatedMillis);
    }
}
