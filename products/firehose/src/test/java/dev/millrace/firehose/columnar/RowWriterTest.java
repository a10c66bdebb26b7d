package dev.millrace.firehose.columnar;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Base64;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.firehose.model.OrcSerDe;
import software.amazon.awssdk.services.firehose.model.ParquetSerDe;
import software.amazon.awssdk.services.firehose.model.Serializer;

/** The options that shape large files, on far smaller blocks than the API allows. */
class RowWriterTest {
    private static final int BLOCK_BYTES = 1 << 20;
    private static final int ROWS = 80;
    private static final int NOISE_BYTES = 22_500;

    @Test
    void parquetEndsARowGroupAtEachBlockAndPadsItIfAsked() throws IOException {
        int usual = parquetBytes(options -> {});

        assertThat(parquetBytes(options -> options.blockSizeBytes(4 * BLOCK_BYTES)))
                .as("with one row group")
                .isLessThan(usual);
        assertThat(parquetBytes(options -> options.maxPaddingBytes(BLOCK_BYTES / 8)))
                .as("with padding")
                .isGreaterThan(usual + NOISE_BYTES);
    }

    @Test
    void orcPadsAStripeThatWouldCrossABlockIfAskedAndWithinItsTolerance() throws IOException {
        int padded = orcBytes(options -> {});
        int unpadded = orcBytes(options -> options.enablePadding(false));

        assertThat(padded).isGreaterThan(unpadded + NOISE_BYTES);
        assertThat(orcBytes(options -> options.paddingTolerance(0.0))).isLessThan(unpadded + NOISE_BYTES);
        assertThat(orcBytes(options -> options.blockSizeBytes(4 * BLOCK_BYTES))).isEqualTo(unpadded);
        assertThat(orcBytes(options -> options.enablePadding(false).stripeSizeBytes(4 * BLOCK_BYTES)))
                .as("with one stripe")
                .isLessThan(unpadded);
    }

    private static int parquetBytes(Consumer<ParquetSerDe.Builder> changes) throws IOException {
        return sizeOfFile(Serializer.builder()
                .parquetSerDe(options ->
                        changes.accept(options.compression("UNCOMPRESSED").blockSizeBytes(BLOCK_BYTES)))
                .build());
    }

    private static int orcBytes(Consumer<OrcSerDe.Builder> changes) throws IOException {
        return sizeOfFile(Serializer.builder()
                .orcSerDe(options -> changes.accept(options.compression("NONE")
                        .stripeSizeBytes(BLOCK_BYTES)
                        .blockSizeBytes(3 * BLOCK_BYTES / 2)
                        .enablePadding(true)
                        .paddingTolerance(1.0)))
                .build());
    }

    private static int sizeOfFile(Serializer serializer) throws IOException {
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        Random random = new Random(1);
        byte[] noise = new byte[NOISE_BYTES];
        try (RowWriter writer = RowWriter.open(HiveType.ofTable(Map.of("s", "string")), serializer, file, 64 << 20)) {
            for (int row = 0; row < ROWS; row++) {
                random.nextBytes(noise);
                writer.write(new Object[] {Base64.getEncoder().encodeToString(noise)});
            }
        }
        return file.size();
    }
}
