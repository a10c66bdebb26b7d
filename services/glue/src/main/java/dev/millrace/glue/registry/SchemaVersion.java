package dev.millrace.glue.registry;

import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import software.amazon.awssdk.services.glue.model.DataFormat;

/** One version of a schema. This is a stored format. */
public record SchemaVersion(
        UUID id, SchemaArn schema, long number, DataFormat format, String definition, List<Metadata> metadata) {
    public record Metadata(String key, String value, long createdMillis) {}

    SchemaVersion with(Metadata added) {
        List<Metadata> all = Stream.concat(metadata.stream(), Stream.of(added)).toList();
        return new SchemaVersion(id, schema, number, format, definition, all);
    }
}
