package dev.millrace.channels.sinks;

import com.github.luben.zstd.ZstdOutputStream;
import dev.millrace.objects.ObjectWriter;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.zip.GZIPOutputStream;
import software.amazon.awssdk.services.kinesis.model.S3CompressionType;

/** An object that is one gzip member, one zstd frame, or plain. It comes into being with its first record. */
final class CompressedObject implements Closeable {
    private static final int BUFFER_BYTES = 64 << 10;

    private final ObjectWriter object;
    private final OutputStream out;
    private boolean empty = true;

    CompressedObject(ObjectWriter object, S3CompressionType compression) throws IOException {
        this.object = object;
        OutputStream kept = object.keptOpen();
        this.out = switch (compression) {
            case GZIP -> new BufferedOutputStream(new GZIPOutputStream(kept, BUFFER_BYTES), BUFFER_BYTES);
            case ZSTD -> new BufferedOutputStream(new ZstdOutputStream(kept), BUFFER_BYTES);
            default -> kept;
        };
    }

    /** The buffer must be backed by an array. */
    void write(ByteBuffer bytes) throws IOException {
        out.write(bytes.array(), bytes.arrayOffset() + bytes.position(), bytes.remaining());
        empty &= !bytes.hasRemaining();
    }

    boolean isEmpty() {
        return empty;
    }

    void commit() throws IOException {
        out.close();
        if (!empty) {
            object.commit();
        }
    }

    /** Frees the compressor. The writer stays its owner's to close. */
    @Override
    public void close() throws IOException {
        out.close();
    }
}
