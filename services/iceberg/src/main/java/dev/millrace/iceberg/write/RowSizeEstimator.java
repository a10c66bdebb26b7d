package dev.millrace.iceberg.write;

import java.util.Collection;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;

/**
 * Estimates an upper bound of a row's heap from the size of its record. A row has a slot for every field. In a list or a
 * map, every few bytes of JSON may become a struct with a slot for each of its own fields.
 */
record RowSizeEstimator(long fixedBytes, long bytesPerRecordByte) {
    static RowSizeEstimator of(Schema schema) {
        Collection<Types.NestedField> fields =
                TypeUtil.indexById(schema.asStruct()).values();
        long maxRepeatedFields = fields.stream()
                .filter(field -> field.type().isListType() || field.type().isMapType())
                .mapToLong(
                        field -> TypeUtil.indexById(Types.StructType.of(field)).size())
                .max()
                .orElse(0);
        return new RowSizeEstimator(4L * fields.size(), 16 + 2 * maxRepeatedFields);
    }

    long bytesFor(int recordBytes) {
        return fixedBytes + bytesPerRecordByte * recordBytes;
    }
}
