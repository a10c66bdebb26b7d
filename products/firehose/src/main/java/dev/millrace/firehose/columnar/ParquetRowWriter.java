package dev.millrace.firehose.columnar;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.io.OutputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.conf.ParquetConfiguration;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.api.WriteSupport;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.hadoop.util.HadoopStreams;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.io.PositionOutputStream;
import software.amazon.awssdk.services.firehose.model.ParquetSerDe;
import software.amazon.awssdk.services.firehose.model.ParquetWriterVersion;

/** Writes a Parquet file, with the options of Firehose's ParquetSerDe. */
final class ParquetRowWriter implements RowWriter {
    private static final int DEFAULT_BLOCK_BYTES = 256 << 20;
    private static final int DEFAULT_PAGE_BYTES = 1 << 20;

    private final ParquetWriter<Object[]> writer;

    ParquetRowWriter(HiveType table, ParquetSerDe options, OutputStream out, long memoryBytes) throws IOException {
        int blockBytes = requireNonNullElse(options.blockSizeBytes(), DEFAULT_BLOCK_BYTES);
        writer = new Builder(new StreamFile(out, blockBytes), new HiveWriteSupport(table))
                .withConf(new PlainParquetConfiguration())
                .withRowGroupSize(Math.min(blockBytes, memoryBytes))
                .withPageSize((int)
                        Math.min(requireNonNullElse(options.pageSizeBytes(), DEFAULT_PAGE_BYTES), memoryBytes / 4))
                // Otherwise pages end at 20,000 rows, whatever their size.
                .withPageRowCountLimit(Integer.MAX_VALUE)
                // By default Parquet first checks the size after a hundred rows, which may be a gigabyte.
                .withMinRowCountForPageSizeCheck(2)
                .withCompressionCodec(
                        CompressionCodecName.valueOf(requireNonNullElse(options.compressionAsString(), "SNAPPY")))
                .withDictionaryEncoding(Boolean.TRUE.equals(options.enableDictionaryCompression()))
                .withMaxPaddingSize(requireNonNullElse(options.maxPaddingBytes(), 0))
                .withWriterVersion(
                        options.writerVersion() == ParquetWriterVersion.V2
                                ? ParquetProperties.WriterVersion.PARQUET_2_0
                                : ParquetProperties.WriterVersion.PARQUET_1_0)
                .withValidation(false)
                .build();
    }

    @Override
    public void write(Object[] row) throws IOException {
        writer.write(row);
    }

    @Override
    public void close() throws IOException {
        writer.close();
    }

    private static final class Builder extends ParquetWriter.Builder<Object[], Builder> {
        private final HiveWriteSupport values;

        Builder(OutputFile file, HiveWriteSupport values) {
            super(file);
            this.values = values;
        }

        @Override
        protected Builder self() {
            return this;
        }

        @Override
        protected WriteSupport<Object[]> getWriteSupport(ParquetConfiguration configuration) {
            return values;
        }

        @Override
        protected WriteSupport<Object[]> getWriteSupport(Configuration configuration) {
            return values;
        }
    }

    /** Parquet pads a row group to the end of a block only for a file that has blocks. */
    private record StreamFile(OutputStream out, long defaultBlockSize) implements OutputFile {
        @Override
        public PositionOutputStream create(long blockSizeHint) {
            return HadoopStreams.wrap(new FSDataOutputStream(out, null));
        }

        @Override
        public PositionOutputStream createOrOverwrite(long blockSizeHint) {
            return create(blockSizeHint);
        }

        @Override
        public boolean supportsBlockSize() {
            return true;
        }
    }
}
