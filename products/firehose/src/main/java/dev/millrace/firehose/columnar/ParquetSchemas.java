package dev.millrace.firehose.columnar;

import java.math.BigInteger;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Types;
import org.jspecify.annotations.Nullable;

/** Hive's types as Parquet's, with the names that Hive gives the levels of a list and of a map. */
final class ParquetSchemas {
    static final String LIST_LEVEL = "bag";
    static final String ELEMENT = "array_element";
    static final String MAP_LEVEL = "key_value";
    static final String KEY = "key";
    static final String VALUE = "value";

    private ParquetSchemas() {}

    static MessageType of(HiveType table) {
        return new MessageType("hive_schema", fieldsOf(table));
    }

    /** Returns how many bytes hold any decimal of a precision. */
    static int decimalBytes(int precision) {
        return BigInteger.TEN.pow(precision).bitLength() / Byte.SIZE + 1;
    }

    private static List<Type> fieldsOf(HiveType struct) {
        return IntStream.range(0, struct.names().size())
                .mapToObj(index -> typeOf(
                        struct.children().get(index),
                        Type.Repetition.OPTIONAL,
                        struct.names().get(index)))
                .toList();
    }

    private static Type typeOf(HiveType type, Type.Repetition repetition, String name) {
        return switch (type.kind()) {
            case STRUCT -> new GroupType(repetition, name, fieldsOf(type));
            case ARRAY ->
                Types.buildGroup(repetition)
                        .as(LogicalTypeAnnotation.listType())
                        .addField(new GroupType(
                                Type.Repetition.REPEATED,
                                LIST_LEVEL,
                                typeOf(type.children().get(0), Type.Repetition.OPTIONAL, ELEMENT)))
                        .named(name);
            case MAP ->
                Types.buildGroup(repetition)
                        .as(LogicalTypeAnnotation.mapType())
                        .addField(new GroupType(
                                Type.Repetition.REPEATED,
                                MAP_LEVEL,
                                typeOf(type.children().get(0), Type.Repetition.REQUIRED, KEY),
                                typeOf(type.children().get(1), Type.Repetition.OPTIONAL, VALUE)))
                        .named(name);
            default ->
                Types.primitive(physicalOf(type.kind()), repetition)
                        .length(type.kind() == HiveType.Kind.DECIMAL ? decimalBytes(type.size()) : 0)
                        .as(logicalOf(type))
                        .named(name);
        };
    }

    private static PrimitiveTypeName physicalOf(HiveType.Kind kind) {
        return switch (kind) {
            case BOOLEAN -> PrimitiveTypeName.BOOLEAN;
            case TINYINT, SMALLINT, INT, DATE -> PrimitiveTypeName.INT32;
            case BIGINT, TIMESTAMP -> PrimitiveTypeName.INT64;
            case FLOAT -> PrimitiveTypeName.FLOAT;
            case DOUBLE -> PrimitiveTypeName.DOUBLE;
            case DECIMAL -> PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY;
            default -> PrimitiveTypeName.BINARY;
        };
    }

    private static @Nullable LogicalTypeAnnotation logicalOf(HiveType type) {
        return switch (type.kind()) {
            case TINYINT -> LogicalTypeAnnotation.intType(Byte.SIZE, true);
            case SMALLINT -> LogicalTypeAnnotation.intType(Short.SIZE, true);
            case DECIMAL -> LogicalTypeAnnotation.decimalType(type.scale(), type.size());
            case STRING, CHAR, VARCHAR -> LogicalTypeAnnotation.stringType();
            case DATE -> LogicalTypeAnnotation.dateType();
            case TIMESTAMP -> LogicalTypeAnnotation.timestampType(true, LogicalTypeAnnotation.TimeUnit.MICROS);
            default -> null;
        };
    }
}
