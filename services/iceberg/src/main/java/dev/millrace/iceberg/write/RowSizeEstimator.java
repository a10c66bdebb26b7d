package dev.millrace.iceberg.write;

import java.util.Collection;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;

/**
 * About the most heap that a row holds, judged by the size of its record. A row has room for every field, and each few
 * bytes in a list or a map may be a struct that has room for all of its own.
 */
record RowSizeEstimator(long fixedBytes, long bytesPerRecordByte) {
    static RowSizeEstimator of(Schema schema) {
        Collection<Types.NestedField> fields =
                TypeUtil.indexById(schema.asStruct()).values();
        long mostThatRepeat = fields.stream()
                .filter(field -> field.type().isListType() || field.type().isMapType())
                .mapToLong(
                        field -> TypeUtil.indexById(Types.StructType.of(field)).size())
                .max()
                .orElse(0);
        return new RowSizeEstimator(4L * fields.size(), 16 + 2 * mostThatRepeat);
    }

    long bytesFor(int recordBytes) {
        return fixedBytes + bytesPerRecordByte * recordBytes;
    }
}
