package dev.millrace.base.spill;

import dev.millrace.base.BulkInputStream;
import dev.millrace.base.PrivateFiles;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.UUID;

/**
 * A temporary file that keeps reproducible bytes out of the heap. It is written to its end, and then read any number of
 * times.
 *
 * <p>The bytes may come from an encrypted stream, so they are encrypted on disk under a key that only this object has.
 */
public final class ScratchFile implements Closeable {
    private static final int BUFFER_BYTES = 256 << 10;

    private final Keystream keystream = new Keystream();
    private final FileChannel file;
    private final OutputStream out;

    public ScratchFile(Path directory) throws IOException {
        // On Unix the file is unlinked at once, so not even a crash leaves it behind.
        file = PrivateFiles.open(
                directory.resolve("spill-" + UUID.randomUUID() + ".tmp"),
                StandardOpenOption.CREATE_NEW,
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE);
        out = new BufferedOutputStream(new Appender(), BUFFER_BYTES) {
            @Override
            public void close() throws IOException {
                flush();
            }
        };
    }

    /** Appends. Closing the stream leaves the file open. */
    public OutputStream out() {
        return out;
    }

    public long size() throws IOException {
        out.flush();
        return file.size();
    }

    /** Returns a buffer that is backed by an array. */
    public ByteBuffer read(long offset, int length) throws IOException {
        return fill(ByteBuffer.allocate(length), offset);
    }

    public void overwrite(long offset, ByteBuffer bytes) throws IOException {
        out.flush();
        store(bytes, offset);
    }

    private void store(ByteBuffer plain, long offset) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(Math.min(plain.remaining(), BUFFER_BYTES));
        for (long at = offset; plain.hasRemaining(); ) {
            int length = Math.min(plain.remaining(), bytes.capacity());
            plain.get(bytes.array(), 0, length);
            keystream.apply(bytes.array(), bytes.arrayOffset(), length, at);
            for (bytes.clear().limit(length); bytes.hasRemaining(); ) {
                at += file.write(bytes, at);
            }
        }
    }

    /** Reads from the start. Closing the stream leaves the file open. */
    public InputStream in() throws IOException {
        out.flush();
        return new BulkInputStream() {
            private long offset;

            @Override
            public int read(byte[] bytes, int start, int length) throws IOException {
                int count = file.read(ByteBuffer.wrap(bytes, start, length), offset);
                keystream.apply(bytes, start, count, offset);
                offset += Math.max(0, count);
                return count;
            }
        };
    }

    public void copyTo(OutputStream target) throws IOException {
        long size = size();
        ByteBuffer piece = ByteBuffer.allocate((int) Math.min(size, BUFFER_BYTES));
        for (long at = 0; at < size; at += piece.limit()) {
            fill(piece.clear().limit((int) Math.min(piece.capacity(), size - at)), at);
            target.write(piece.array(), 0, piece.limit());
        }
    }

    private ByteBuffer fill(ByteBuffer bytes, long offset) throws IOException {
        out.flush();
        while (bytes.hasRemaining()) {
            if (file.read(bytes, offset + bytes.position()) < 0) {
                throw new EOFException("A scratch file has become shorter");
            }
        }
        keystream.apply(bytes.array(), bytes.arrayOffset(), bytes.limit(), offset);
        return bytes.flip();
    }

    @Override
    public void close() throws IOException {
        file.close();
    }

    private final class Appender extends OutputStream {
        private long end;

        @Override
        public void write(int value) throws IOException {
            write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int start, int length) throws IOException {
            store(ByteBuffer.wrap(bytes, start, length), end);
            end += length;
        }
    }
}
