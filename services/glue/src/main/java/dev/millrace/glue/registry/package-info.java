/**
 * The Glue Schema Registry: registries, schemas and their versions in State. It checks the compatibility of Avro, JSON Schema
 * and Protobuf definitions, and reads the record framing of AWS's serializers.
 */
package dev.millrace.glue.registry;
