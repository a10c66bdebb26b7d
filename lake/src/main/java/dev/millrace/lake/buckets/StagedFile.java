package dev.millrace.lake.buckets;

import dev.millrace.store.disk.Disk;
import dev.millrace.store.disk.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A local object that is being written, in a file of its own until it is whole and synced. */
final class StagedFile extends ObjectWriter {
    private static final Logger LOG = LoggerFactory.getLogger(StagedFile.class);
    private static final int BUFFER_BYTES = 128 << 10;

    private final Disk disk;
    private final Path path;
    private final DiskFile file;
    private final Publisher publisher;
    private final ByteBuffer buffer = ByteBuffer.allocate(BUFFER_BYTES);
    private long written;
    private boolean published;

    interface Publisher {
        void publish(Path staged, long size) throws IOException;
    }

    StagedFile(Disk disk, Path path, Publisher publisher) throws IOException {
        this.disk = disk;
        this.path = path;
        this.publisher = publisher;
        disk.createFile(path);
        this.file = disk.open(path, Disk.Mode.WRITE);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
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
        drain();
        file.sync();
        publisher.publish(path, written);
        published = true;
    }

    @Override
    public void close() {
        try (file) {
            if (!published) {
                disk.delete(path);
            }
        } catch (IOException e) {
            LOG.debug("{} stays until the next start", path, e);
        }
    }

    private void drain() throws IOException {
        int count = buffer.position();
        file.write(buffer.flip(), written);
        written += count;
        buffer.clear();
    }
}
