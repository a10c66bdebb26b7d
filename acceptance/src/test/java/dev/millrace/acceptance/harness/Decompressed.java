package dev.millrace.acceptance.harness;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.xerial.snappy.Snappy;

/** The text of a compressed object, and the container that its first bytes name. */
public record Decompressed(String container, String text) {
    private static final int XERIAL_HEADER_BYTES = 16;
    private static final int UUID_LENGTH = 36;

    private Decompressed(String container, byte[] text) {
        this(container, new String(text, UTF_8));
    }

    public static Decompressed of(byte[] object) {
        String start = new String(object, 0, Math.min(object.length, 8), ISO_8859_1);
        try {
            if (start.startsWith("\037\213")) {
                return new Decompressed("gzip", new GZIPInputStream(new ByteArrayInputStream(object)).readAllBytes());
            }
            if (start.startsWith("PK")) {
                return new Decompressed("zip", onlyEntryOf(new ZipInputStream(new ByteArrayInputStream(object))));
            }
            return start.equals("\202SNAPPY\0")
                    ? new Decompressed(
                            "xerial", snappyBlocks(ByteBuffer.wrap(object).position(XERIAL_HEADER_BYTES), 0))
                    : new Decompressed("hadoop", snappyBlocks(ByteBuffer.wrap(object), Integer.BYTES));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static byte[] onlyEntryOf(ZipInputStream archive) throws IOException {
        ZipEntry entry = archive.getNextEntry();
        assertThat(entry.getMethod()).isEqualTo(ZipEntry.DEFLATED);
        assertThat(entry.getName()).hasSize(UUID_LENGTH);
        byte[] content = archive.readAllBytes();
        assertThat(archive.getNextEntry()).isNull();
        return content;
    }

    /** Each block follows {@code skippedBytes} and its own length. */
    private static byte[] snappyBlocks(ByteBuffer blocks, int skippedBytes) throws IOException {
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        while (blocks.hasRemaining()) {
            byte[] block =
                    new byte[blocks.position(blocks.position() + skippedBytes).getInt()];
            blocks.get(block);
            text.write(Snappy.uncompress(block));
        }
        return text.toByteArray();
    }
}
