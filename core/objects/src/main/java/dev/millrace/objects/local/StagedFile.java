package dev.millrace.objects.local;

import dev.millrace.base.disk.AlignedBuffer;
import dev.millrace.base.disk.Disk;
import dev.millrace.base.disk.DiskFile;
import dev.millrace.objects.ObjectWriter;
import io.netty.buffer.PooledByteBufAllocator;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.file.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes a local object to a temporary file, and publishes that file once it is complete and synced. */
final class StagedFile extends ObjectWriter {
    private static final Logger LOG = LoggerFactory.getLogger(StagedFile.class);

    private final Disk disk;
    private final Path path;
    private final Publisher publisher;
    private final DiskFile file;
    private final AlignedBuffer memory;
    private final ByteBuffer buffer;
    private long written;
    private boolean published;
    private boolean closed;

    interface Publisher {
        void publish(long size) throws IOException;
    }

    StagedFile(Disk disk, Path path, int bufferBytes, Publisher publisher) throws IOException {
        this.disk = disk;
        this.path = path;
        this.publisher = publisher;
        disk.createFile(path);
        // Objects are seldom read soon, and the page cache would only slow down writing them.
        this.file = disk.open(path, Disk.Mode.DIRECT);
        this.memory = new AlignedBuffer(PooledByteBufAllocator.DEFAULT, bufferBytes);
        this.buffer = memory.bytes();
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        requireOpen();
        for (int done = 0; done < length; ) {
            int count = Math.min(length - done, buffer.remaining());
            buffer.put(bytes, offset + done, count);
            done += count;
            if (!buffer.hasRemaining()) {
                drain();
            }
        }
    }

    @Override
    public void commit() throws IOException {
        requireOpen();
        long size = written + buffer.position();
        buffer.put(new byte[-buffer.position() & (Disk.BLOCK_BYTES - 1)]);
        drain();
        file.truncate(size);
        file.sync();
        publisher.publish(size);
        published = true;
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        try (memory;
                file) {
            if (!published) {
                disk.delete(path);
            }
        } catch (IOException e) {
            LOG.debug("{} stays until the next start", path, e);
        }
    }

    // After close, the buffer is back in the pool and may be in use elsewhere.
    private void requireOpen() throws IOException {
        if (closed) {
            throw new ClosedChannelException();
        }
    }

    private void drain() throws IOException {
        int count = buffer.position();
        try {
            file.write(buffer.flip(), written);
            written += count;
        } finally {
            buffer.clear();
        }
    }
}
