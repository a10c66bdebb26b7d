package dev.millrace.iceberg.write;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

class RowSizeEstimatorTest {
    private static final Types.StructType WIDE = Types.StructType.of(IntStream.rangeClosed(1, 400)
            .mapToObj(id -> Types.NestedField.optional(id, "c" + id, Types.LongType.get()))
            .toList());

    @Test
    void manyRowsOfAWideFlatTableFitAChunk() {
        assertThat(RowSizeEstimator.of(new Schema(WIDE.fields())).bytesFor(8192))
                .isLessThan(BackgroundWriter.CHUNK_BYTES / 20);
    }

    @Test
    void aListOfEmptyObjectsCountsWithRoomForAllTheirFields() {
        Schema schema = new Schema(Types.NestedField.optional(401, "list", Types.ListType.ofOptional(402, WIDE)));

        assertThat(RowSizeEstimator.of(schema).bytesFor("{},".length() * 1000))
                .isGreaterThan(1000L * 400 * Integer.BYTES);
    }
}
