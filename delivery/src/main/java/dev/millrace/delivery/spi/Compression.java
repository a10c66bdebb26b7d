package dev.millrace.delivery.spi;

import com.github.luben.zstd.ZstdInputStream;
import com.github.luben.zstd.ZstdOutputStream;
import dev.millrace.base.Digests;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;
import org.apache.hadoop.io.compress.BlockDecompressorStream;
import org.apache.hadoop.io.compress.snappy.SnappyDecompressor;
import org.jspecify.annotations.Nullable;
import org.xerial.snappy.SnappyHadoopCompatibleOutputStream;
import org.xerial.snappy.SnappyInputStream;
import org.xerial.snappy.SnappyOutputStream;

/** The compression formats of objects, each in the container that AWS writes. */
public enum Compression {
    UNCOMPRESSED("", null),
    GZIP(".gz", "gzip"),
    ZSTD(".zst", "zstd"),
    ZIP(".zip", "zip"),
    SNAPPY(".snappy", "snappy-java"),
    HADOOP_SNAPPY(".snappy", "hadoop-snappy");

    private static final int BUFFER_BYTES = 64 << 10;

    private final String extension;
    private final @Nullable String contentEncoding;

    Compression(String extension, @Nullable String contentEncoding) {
        this.extension = extension;
        this.contentEncoding = contentEncoding;
    }

    public String extension() {
        return extension;
    }

    public @Nullable String contentEncoding() {
        return contentEncoding;
    }

    /** Undoes {@link #wrap}. */
    public InputStream unwrap(InputStream in) throws IOException {
        return switch (this) {
            case UNCOMPRESSED -> in;
            case GZIP -> new GZIPInputStream(in);
            case ZSTD -> new ZstdInputStream(in);
            case ZIP -> {
                ZipInputStream archive = new ZipInputStream(in);
                archive.getNextEntry();
                yield archive;
            }
            case SNAPPY -> new SnappyInputStream(in);
            case HADOOP_SNAPPY -> Hadoop.unwrapSnappy(in);
        };
    }

    /** A separate class, so that a server loads Hadoop's classes only if it needs them. */
    private static final class Hadoop {
        static InputStream unwrapSnappy(InputStream in) throws IOException {
            return new BlockDecompressorStream(in, new SnappyDecompressor(BUFFER_BYTES), BUFFER_BYTES);
        }
    }

    /** {@code seed} names the one entry of an archive. */
    OutputStream wrap(OutputStream out, String seed) throws IOException {
        return switch (this) {
            case UNCOMPRESSED -> out;
            case GZIP -> new BufferedOutputStream(new GZIPOutputStream(out, BUFFER_BYTES), BUFFER_BYTES);
            case ZSTD -> new BufferedOutputStream(new ZstdOutputStream(out), BUFFER_BYTES);
            case ZIP -> {
                ZipOutputStream archive = new ZipOutputStream(new BufferedOutputStream(out, BUFFER_BYTES));
                archive.putNextEntry(new ZipEntry(Digests.uuidOf(seed).toString()));
                yield new BufferedOutputStream(archive, BUFFER_BYTES);
            }
            case SNAPPY -> new SnappyOutputStream(out);
            case HADOOP_SNAPPY -> new SnappyHadoopCompatibleOutputStream(out);
        };
    }
}
