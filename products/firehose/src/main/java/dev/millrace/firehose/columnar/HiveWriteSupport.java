package dev.millrace.firehose.columnar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.conf.ParquetConfiguration;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.hadoop.api.WriteSupport;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.io.api.RecordConsumer;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Types;
import org.jspecify.annotations.Nullable;

/** Maps Hive's types to Parquet's, and writes rows value by value. The levels of lists and maps have Hive's names. */
final class HiveWriteSupport extends WriteSupport<Object[]> {
    private static final String LIST_LEVEL = "bag";
    private static final String ELEMENT = "array_element";
    private static final String MAP_LEVEL = "key_value";
    private static final String KEY = "key";
    private static final String VALUE = "value";

    private final HiveType table;
    private @Nullable RecordConsumer consumer;

    HiveWriteSupport(HiveType table) {
        this.table = table;
    }

    @Override
    public WriteContext init(ParquetConfiguration configuration) {
        return new WriteContext(new MessageType("hive_schema", fieldsOf(table)), Map.of());
    }

    @Override
    public WriteContext init(Configuration configuration) {
        return init(new PlainParquetConfiguration());
    }

    @Override
    public void prepareForWrite(RecordConsumer next) {
        consumer = next;
    }

    @Override
    public void write(Object[] row) {
        RecordConsumer out = requireNonNull(consumer);
        out.startMessage();
        writeFields(out, table, row);
        out.endMessage();
    }

    private static void writeFields(RecordConsumer out, HiveType struct, Object[] values) {
        for (int index = 0; index < values.length; index++) {
            writeField(out, struct.names().get(index), index, struct.children().get(index), values[index]);
        }
    }

    private static void writeField(RecordConsumer out, String name, int index, HiveType type, @Nullable Object value) {
        if (value == null) {
            return;
        }
        out.startField(name, index);
        switch (type.kind()) {
            case BOOLEAN -> out.addBoolean((Boolean) value);
            case TINYINT, SMALLINT, INT, DATE -> out.addInteger(((Long) value).intValue());
            case BIGINT -> out.addLong((Long) value);
            case FLOAT -> out.addFloat(((Double) value).floatValue());
            case DOUBLE -> out.addDouble((Double) value);
            case DECIMAL -> out.addBinary(Binary.fromConstantByteArray(fixedWidth((BigDecimal) value, type.size())));
            case STRING, CHAR, VARCHAR -> out.addBinary(Binary.fromConstantByteArray(((String) value).getBytes(UTF_8)));
            case BINARY -> out.addBinary(Binary.fromConstantByteArray((byte[]) value));
            case TIMESTAMP -> out.addLong(microsOf((Instant) value));
            case STRUCT -> {
                out.startGroup();
                writeFields(out, type, (Object[]) value);
                out.endGroup();
            }
            case ARRAY ->
                writeRepeated(
                        out,
                        LIST_LEVEL,
                        (List<?>) value,
                        element -> writeField(out, ELEMENT, 0, type.children().get(0), element));
            case MAP ->
                writeRepeated(out, MAP_LEVEL, ((Map<?, ?>) value).entrySet(), member -> {
                    writeField(out, KEY, 0, type.children().get(0), member.getKey());
                    writeField(out, VALUE, 1, type.children().get(1), member.getValue());
                });
        }
        out.endField(name, index);
    }

    private static <T> void writeRepeated(RecordConsumer out, String level, Collection<T> items, Consumer<T> writer) {
        out.startGroup();
        if (!items.isEmpty()) {
            out.startField(level, 0);
            for (T item : items) {
                out.startGroup();
                writer.accept(item);
                out.endGroup();
            }
            out.endField(level, 0);
        }
        out.endGroup();
    }

    private static long microsOf(Instant time) {
        return time.getEpochSecond() * 1_000_000 + time.getNano() / 1000;
    }

    private static byte[] fixedWidth(BigDecimal number, int precision) {
        byte[] shortest = number.unscaledValue().toByteArray();
        byte[] fixed = new byte[decimalBytes(precision)];
        Arrays.fill(fixed, (byte) (number.signum() < 0 ? -1 : 0));
        System.arraycopy(shortest, 0, fixed, fixed.length - shortest.length, shortest.length);
        return fixed;
    }

    /** Returns how many bytes hold any decimal of a precision. */
    private static int decimalBytes(int precision) {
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
