package dev.millrace.firehose.columnar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.math.BigDecimal;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.conf.ParquetConfiguration;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.hadoop.api.WriteSupport;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.io.api.RecordConsumer;
import org.jspecify.annotations.Nullable;

/** Hands rows to Parquet, value by value. */
final class ParquetValues extends WriteSupport<Object[]> {
    private final HiveType table;
    private @Nullable RecordConsumer consumer;

    ParquetValues(HiveType table) {
        this.table = table;
    }

    @Override
    public WriteContext init(ParquetConfiguration configuration) {
        return new WriteContext(ParquetSchemas.of(table), Map.of());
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
                        ParquetSchemas.LIST_LEVEL,
                        (List<?>) value,
                        element -> writeField(
                                out, ParquetSchemas.ELEMENT, 0, type.children().get(0), element));
            case MAP ->
                writeRepeated(out, ParquetSchemas.MAP_LEVEL, ((Map<?, ?>) value).entrySet(), member -> {
                    writeField(out, ParquetSchemas.KEY, 0, type.children().get(0), member.getKey());
                    writeField(out, ParquetSchemas.VALUE, 1, type.children().get(1), member.getValue());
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
        byte[] fixed = new byte[ParquetSchemas.decimalBytes(precision)];
        Arrays.fill(fixed, (byte) (number.signum() < 0 ? -1 : 0));
        System.arraycopy(shortest, 0, fixed, fixed.length - shortest.length, shortest.length);
        return fixed;
    }
}
