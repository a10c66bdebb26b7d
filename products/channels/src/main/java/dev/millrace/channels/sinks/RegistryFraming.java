package dev.millrace.channels.sinks;

import dev.millrace.base.BadRecordException;
import dev.millrace.channels.model.PinnedSchema;
import dev.millrace.glue.registry.FramedRecord;
import dev.millrace.glue.registry.SchemaArn;
import dev.millrace.glue.registry.Schemas;
import dev.millrace.iceberg.rows.JsonRows;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;

/** Takes the Schema Registry's header off the records of one batch, and checks the version that each names. */
final class RegistryFraming {
    private final Schemas schemas;
    private final SchemaArn schema;
    private final JsonRows rows;

    // Only versions of the channel's own schema get in, so the registry's quota bounds it.
    private final Map<UUID, Boolean> hasSameColumns = new HashMap<>();

    RegistryFraming(Schemas schemas, SchemaArn schema, PinnedSchema pinned, JsonRows rows) {
        this.schemas = schemas;
        this.schema = schema;
        this.rows = rows;
        hasSameColumns.put(pinned.version(), true);
    }

    ByteBuffer unwrap(ByteBuffer record) {
        FramedRecord framed = FramedRecord.parse(record);
        if (!hasSameColumns.computeIfAbsent(framed.version(), this::compare)) {
            throw new BadRecordException(
                    BadRecordException.Code.SCHEMA_MISMATCH,
                    "The record's schema version " + framed.version()
                            + " has other columns than the table, and a channel does not evolve its table");
        }
        return framed.payload();
    }

    private boolean compare(UUID version) {
        return rows.hasSameColumnsAs(schemas.version(schema.registry().scope(), version)
                .filter(found -> found.schema().equals(schema))
                .orElseThrow(() -> new BadRecordException(
                        BadRecordException.Code.INVALID_SCHEMA,
                        "The record's schema version " + version + " is not one of " + schema))
                .definition());
    }
}
