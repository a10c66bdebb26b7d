package dev.millrace.firehose.columnar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.apache.parquet.schema.LogicalTypeAnnotation.dateType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.decimalType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.intType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.listType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.mapType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.stringType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.timestampType;
import static org.apache.parquet.schema.Type.Repetition.OPTIONAL;
import static org.apache.parquet.schema.Type.Repetition.REQUIRED;
import static org.apache.parquet.schema.Types.primitive;

import java.math.BigDecimal;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.util.DecimalUtil;
import org.apache.parquet.conf.ParquetConfiguration;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.hadoop.api.WriteSupport;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.io.api.RecordConsumer;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeUnit;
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
            case DECIMAL -> out.addBinary(Binary.fromConstantByteArray(fixedWidth((BigDecimal) value, type)));
            case STRING, CHAR, VARCHAR -> out.addBinary(Binary.fromConstantByteArray(((String) value).getBytes(UTF_8)));
            case BINARY -> out.addBinary(Binary.fromConstantByteArray((byte[]) value));
            case TIMESTAMP -> out.addLong(microsOf((Instant) value));
            case STRUCT -> {
                out.startGroup();
                writeFields(out, type, (Object[]) value);
                out.endGroup();
            }
            case ARRAY -> {
                HiveType elements = type.children().get(0);
                writeRepeated(out, LIST_LEVEL, (List<?>) value, item -> writeField(out, ELEMENT, 0, elements, item));
            }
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

    private static byte[] fixedWidth(BigDecimal number, HiveType type) {
        byte[] bytes = new byte[TypeUtil.decimalRequiredBytes(type.size())];
        return DecimalUtil.toReusedFixLengthBytes(type.size(), type.scale(), number, bytes);
    }

    private static List<Type> fieldsOf(HiveType struct) {
        return IntStream.range(0, struct.names().size())
                .mapToObj(index -> child(struct, index, OPTIONAL, struct.names().get(index)))
                .toList();
    }

    private static Type child(HiveType parent, int index, Type.Repetition repetition, String name) {
        HiveType type = parent.children().get(index);
        Types.Builder<?, ? extends Type> builder = switch (type.kind()) {
            case BOOLEAN -> primitive(PrimitiveTypeName.BOOLEAN, repetition);
            case TINYINT -> primitive(PrimitiveTypeName.INT32, repetition).as(intType(Byte.SIZE, true));
            case SMALLINT -> primitive(PrimitiveTypeName.INT32, repetition).as(intType(Short.SIZE, true));
            case INT -> primitive(PrimitiveTypeName.INT32, repetition);
            case BIGINT -> primitive(PrimitiveTypeName.INT64, repetition);
            case FLOAT -> primitive(PrimitiveTypeName.FLOAT, repetition);
            case DOUBLE -> primitive(PrimitiveTypeName.DOUBLE, repetition);
            case DECIMAL ->
                primitive(PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY, repetition)
                        .length(TypeUtil.decimalRequiredBytes(type.size()))
                        .as(decimalType(type.scale(), type.size()));
            case STRING, CHAR, VARCHAR ->
                primitive(PrimitiveTypeName.BINARY, repetition).as(stringType());
            case BINARY -> primitive(PrimitiveTypeName.BINARY, repetition);
            case DATE -> primitive(PrimitiveTypeName.INT32, repetition).as(dateType());
            case TIMESTAMP -> primitive(PrimitiveTypeName.INT64, repetition).as(timestampType(true, TimeUnit.MICROS));
            case STRUCT -> Types.buildGroup(repetition).addFields(fieldsOf(type).toArray(Type[]::new));
            case ARRAY ->
                repeated(LIST_LEVEL, child(type, 0, OPTIONAL, ELEMENT)).as(listType());
            case MAP ->
                repeated(MAP_LEVEL, child(type, 0, REQUIRED, KEY), child(type, 1, OPTIONAL, VALUE))
                        .as(mapType());
        };
        return builder.named(name);
    }

    /** A list or a map is always optional, because a map's key is primitive. */
    private static Types.GroupBuilder<GroupType> repeated(String level, Type... fields) {
        return Types.optionalGroup().addField(new GroupType(Type.Repetition.REPEATED, level, fields));
    }
}
