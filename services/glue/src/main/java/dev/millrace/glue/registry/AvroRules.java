package dev.millrace.glue.registry;

import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;

/** Checks Avro schemas. It is a class of its own so that the Avro library loads only when it is needed. */
final class AvroRules {
    private AvroRules() {}

    static void check(String definition) {
        try {
            parse(definition);
        } catch (RuntimeException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }

    static boolean canRead(String reader, String writer) {
        return SchemaCompatibility.checkReaderWriterCompatibility(parse(reader), parse(writer))
                        .getType()
                == SchemaCompatibility.SchemaCompatibilityType.COMPATIBLE;
    }

    private static Schema parse(String definition) {
        return new Schema.Parser().parse(definition);
    }
}
