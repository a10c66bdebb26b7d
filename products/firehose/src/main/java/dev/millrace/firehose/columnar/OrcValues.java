package dev.millrace.firehose.columnar;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.temporal.ChronoField;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.orc.TypeDescription;
import org.apache.orc.storage.common.type.HiveDecimal;
import org.apache.orc.storage.ql.exec.vector.BytesColumnVector;
import org.apache.orc.storage.ql.exec.vector.ColumnVector;
import org.apache.orc.storage.ql.exec.vector.DateColumnVector;
import org.apache.orc.storage.ql.exec.vector.DecimalColumnVector;
import org.apache.orc.storage.ql.exec.vector.DoubleColumnVector;
import org.apache.orc.storage.ql.exec.vector.ListColumnVector;
import org.apache.orc.storage.ql.exec.vector.LongColumnVector;
import org.apache.orc.storage.ql.exec.vector.MapColumnVector;
import org.apache.orc.storage.ql.exec.vector.MultiValuedColumnVector;
import org.apache.orc.storage.ql.exec.vector.StructColumnVector;
import org.apache.orc.storage.ql.exec.vector.TimestampColumnVector;
import org.jspecify.annotations.Nullable;

/** Hive's types as ORC's, and rows into its column vectors. */
final class OrcValues {
    private final HiveType table;
    private long heldBytes;

    OrcValues(HiveType table) {
        this.table = table;
    }

    static TypeDescription typeOf(HiveType type) {
        return switch (type.kind()) {
            case DECIMAL ->
                TypeDescription.createDecimal().withScale(type.scale()).withPrecision(type.size());
            case CHAR -> TypeDescription.createChar().withMaxLength(type.size());
            case VARCHAR -> TypeDescription.createVarchar().withMaxLength(type.size());
            case ARRAY -> TypeDescription.createList(typeOf(type.children().get(0)));
            case MAP ->
                TypeDescription.createMap(
                        typeOf(type.children().get(0)), typeOf(type.children().get(1)));
            case STRUCT -> {
                TypeDescription struct = TypeDescription.createStruct();
                for (int index = 0; index < type.names().size(); index++) {
                    struct.addField(
                            type.names().get(index), typeOf(type.children().get(index)));
                }
                yield struct;
            }
            default -> TypeDescription.fromString(type.kind().name().toLowerCase(Locale.ROOT));
        };
    }

    void setFields(ColumnVector[] columns, int row, Object[] values) {
        setFields(table, columns, row, values);
    }

    /** About how much the vectors have been given since {@link #release}. */
    long heldBytes() {
        return heldBytes;
    }

    void release() {
        heldBytes = 0;
    }

    private void setFields(HiveType struct, ColumnVector[] columns, int row, Object[] values) {
        for (int index = 0; index < values.length; index++) {
            set(struct.children().get(index), columns[index], row, values[index]);
        }
    }

    private void set(HiveType type, ColumnVector column, int row, @Nullable Object value) {
        heldBytes += Long.BYTES;
        column.isNull[row] = value == null;
        if (value == null) {
            column.noNulls = false;
            return;
        }
        switch (type.kind()) {
            case BOOLEAN -> ((LongColumnVector) column).vector[row] = (Boolean) value ? 1 : 0;
            case TINYINT, SMALLINT, INT, BIGINT -> ((LongColumnVector) column).vector[row] = (Long) value;
            case DATE -> {
                ((DateColumnVector) column).setUsingProlepticCalendar(true).vector[row] = (Long) value;
            }
            case FLOAT, DOUBLE -> ((DoubleColumnVector) column).vector[row] = (Double) value;
            case DECIMAL -> ((DecimalColumnVector) column).set(row, HiveDecimal.create((BigDecimal) value));
            case STRING, CHAR, VARCHAR -> setBytes(column, row, ((String) value).getBytes(UTF_8));
            case BINARY -> setBytes(column, row, (byte[]) value);
            case TIMESTAMP -> {
                TimestampColumnVector times = ((TimestampColumnVector) column).setUsingProlepticCalendar(true);
                times.time[row] = ((Instant) value).toEpochMilli();
                times.nanos[row] = ((Instant) value).get(ChronoField.NANO_OF_SECOND);
            }
            case STRUCT -> setFields(type, ((StructColumnVector) column).fields, row, (Object[]) value);
            case ARRAY -> {
                ListColumnVector list = (ListColumnVector) column;
                int at = reserve(list, row, ((List<?>) value).size(), list.child);
                for (Object element : (List<?>) value) {
                    set(type.children().get(0), list.child, at++, element);
                }
            }
            case MAP -> {
                MapColumnVector map = (MapColumnVector) column;
                int at = reserve(map, row, ((Map<?, ?>) value).size(), map.keys, map.values);
                for (Map.Entry<?, ?> member : ((Map<?, ?>) value).entrySet()) {
                    set(type.children().get(0), map.keys, at, member.getKey());
                    set(type.children().get(1), map.values, at++, member.getValue());
                }
            }
        }
    }

    private void setBytes(ColumnVector column, int row, byte[] bytes) {
        heldBytes += bytes.length;
        ((BytesColumnVector) column).setRef(row, bytes, 0, bytes.length);
    }

    /** Returns where in the children the row's items go. */
    private static int reserve(MultiValuedColumnVector column, int row, int count, ColumnVector... children) {
        int start = column.childCount;
        column.offsets[row] = start;
        column.lengths[row] = count;
        column.childCount += count;
        for (ColumnVector child : children) {
            if (child.isNull.length < column.childCount) {
                child.ensureSize(2 * column.childCount, true);
            }
        }
        return start;
    }
}
