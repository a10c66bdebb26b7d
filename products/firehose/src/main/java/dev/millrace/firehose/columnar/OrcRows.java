package dev.millrace.firehose.columnar;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.io.OutputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.orc.CompressionKind;
import org.apache.orc.OrcConf;
import org.apache.orc.OrcFile;
import org.apache.orc.TypeDescription;
import org.apache.orc.Writer;
import org.apache.orc.impl.MemoryManagerImpl;
import org.apache.orc.impl.PhysicalFsWriter;
import org.apache.orc.impl.WriterImpl;
import org.apache.orc.impl.writer.WriterEncryptionVariant;
import org.apache.orc.storage.ql.exec.vector.VectorizedRowBatch;
import software.amazon.awssdk.services.firehose.model.OrcFormatVersion;
import software.amazon.awssdk.services.firehose.model.OrcSerDe;

/** An ORC file, with the options of Firehose's OrcSerDe. */
final class OrcRows implements RowWriter {
    private static final int DEFAULT_STRIPE_BYTES = 64 << 20;
    private static final int DEFAULT_BLOCK_BYTES = 256 << 20;
    private static final int DEFAULT_STRIDE = 10_000;
    private static final double DEFAULT_SHARE = 0.05;
    private static final double DEFAULT_DICTIONARY_THRESHOLD = 0.8;
    private static final int BATCH_ROWS = 256;
    private static final int BATCH_BYTES = 1 << 20;

    private final Writer writer;
    private final VectorizedRowBatch batch;
    private final OrcValues values;

    OrcRows(HiveType table, OrcSerDe options, OutputStream out, long memoryBytes) throws IOException {
        TypeDescription schema = OrcValues.typeOf(table);
        Configuration settings = new Configuration(false);
        OrcConf.DICTIONARY_KEY_SIZE_THRESHOLD.setDouble(
                settings, requireNonNullElse(options.dictionaryKeyThreshold(), DEFAULT_DICTIONARY_THRESHOLD));
        // By default it looks at the size of a stripe only every 5,000 rows.
        OrcConf.ROWS_BETWEEN_CHECKS.setLong(settings, 1);
        OrcFile.WriterOptions chosen = OrcFile.writerOptions(settings)
                .setSchema(schema)
                .useUTCTimestamp(true)
                .setProlepticGregorian(true)
                .stripeSize(Math.min(requireNonNullElse(options.stripeSizeBytes(), DEFAULT_STRIPE_BYTES), memoryBytes))
                .blockSize(requireNonNullElse(options.blockSizeBytes(), DEFAULT_BLOCK_BYTES))
                .rowIndexStride(requireNonNullElse(options.rowIndexStride(), DEFAULT_STRIDE))
                .blockPadding(Boolean.TRUE.equals(options.enablePadding()))
                .paddingTolerance(requireNonNullElse(options.paddingTolerance(), DEFAULT_SHARE))
                .compress(CompressionKind.valueOf(requireNonNullElse(options.compressionAsString(), "SNAPPY")))
                .bloomFilterColumns(String.join(",", options.bloomFilterColumns()))
                .bloomFilterFpp(requireNonNullElse(options.bloomFilterFalsePositiveProbability(), DEFAULT_SHARE))
                .version(
                        options.formatVersion() == OrcFormatVersion.V0_11
                                ? OrcFile.Version.V_0_11
                                : OrcFile.Version.V_0_12);
        // ORC's own manager would remember every writer that failed.
        chosen.memory(new MemoryManagerImpl(memoryBytes));
        chosen.physicalWriter(
                new PhysicalFsWriter(new FSDataOutputStream(out, null), chosen, new WriterEncryptionVariant[0]));
        writer = new WriterImpl(null, new org.apache.hadoop.fs.Path("rows.orc"), chosen);
        batch = schema.createRowBatch(BATCH_ROWS);
        values = new OrcValues(table);
    }

    static void check(HiveType table, OrcSerDe options) {
        Double probability = options.bloomFilterFalsePositiveProbability();
        if (!options.bloomFilterColumns().isEmpty()
                && probability != null
                && (probability < 1e-9 || probability >= 1)) {
            throw new IllegalArgumentException(
                    "BloomFilterFalsePositiveProbability must be at least 1e-9, and below 1");
        }
        if (!options.bloomFilterColumns().isEmpty() && requireNonNullElse(options.rowIndexStride(), 0) > 10_000_000) {
            throw new IllegalArgumentException("With bloom filters, RowIndexStride must be at most 10000000");
        }
        TypeDescription schema = OrcValues.typeOf(table);
        for (String column : options.bloomFilterColumns()) {
            try {
                schema.findSubtype(column);
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException("BloomFilterColumns names " + column + ", which is not a column", e);
            }
        }
    }

    @Override
    public void write(Object[] row) throws IOException {
        values.setFields(batch.cols, batch.size++, row);
        if (batch.size == BATCH_ROWS || values.heldBytes() >= BATCH_BYTES) {
            flush();
        }
    }

    @Override
    public void close() throws IOException {
        try (writer) {
            flush();
        }
    }

    private void flush() throws IOException {
        if (batch.size > 0) {
            writer.addRowBatch(batch);
            batch.reset();
            values.release();
        }
    }
}
