package dev.millrace.base.disk;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import com.sun.nio.file.ExtendedOpenOption;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/** Opens files past the page cache. Large synced writes run about three times as fast that way. */
final class DirectIo {
    // Never a heap buffer: Java 17 would leave an aligned copy in the thread's cache of buffers, and fail with a
    // NullPointerException when a later, larger transfer of any file evicts it. The content is never used.
    private static final ByteBuffer PROBE =
            ByteBuffer.allocateDirect(2 * Disk.BLOCK_BYTES).alignedSlice(Disk.BLOCK_BYTES);

    private DirectIo() {}

    /** Fails if the file system refuses direct I/O, or wants larger blocks than {@link Disk#BLOCK_BYTES}. */
    static FileChannel open(Path file) throws IOException {
        FileChannel channel = FileChannel.open(file, READ, WRITE, ExtendedOpenOption.DIRECT);
        try {
            // The JDK checks alignment on each transfer, so reading one block past the end tests it without any I/O.
            long pastTheEnd = (channel.size() + Disk.BLOCK_BYTES) & -Disk.BLOCK_BYTES;
            channel.read(PROBE.slice(0, Disk.BLOCK_BYTES), pastTheEnd);
            return channel;
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }
}
