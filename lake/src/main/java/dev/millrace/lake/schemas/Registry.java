package dev.millrace.lake.schemas;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A registry. This is a stored format. */
record Registry(RegistryArn arn, @Nullable String description, Map<String, String> tags, long createdMillis) {}
