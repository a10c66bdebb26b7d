package dev.millrace.base.disk;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class LocalDiskTest {
    private static final int FILE_BYTES = (1 << 20) + 100;

    private final Disk disk = new LocalDisk();
    private Path path;

    @BeforeEach
    void createFile(@TempDir Path directory) throws IOException {
        path = Files.write(directory.resolve("file"), new byte[FILE_BYTES]);
    }

    @Test
    void onExt4ADirectFileReallyIsOne() throws IOException {
        assumeTrue(Files.getFileStore(path).type().equals("ext4"), "needs ext4");

        try (DiskFile file = disk.open(path, Disk.Mode.DIRECT)) {
            file.write(alignedBuffer(Disk.BLOCK_BYTES), 0);

            // Only direct I/O minds the alignment.
            assertThatIOException()
                    .isThrownBy(() -> file.write(alignedBuffer(100), 0))
                    .withMessageContaining("block size");
        }
    }

    @Test
    void openingADirectFileLeavesTheThreadFitForLargerTransfers() throws Exception {
        FutureTask<Integer> read = new FutureTask<>(() -> {
            disk.open(path, Disk.Mode.DIRECT).close();
            try (DiskFile file = disk.open(path, Disk.Mode.READ)) {
                ByteBuffer onHeap = ByteBuffer.allocate(FILE_BYTES);
                file.read(onHeap, 0);
                return onHeap.position();
            }
        });

        // The JDK's cache of temporary buffers is empty only on a new thread.
        new Thread(read).start();

        assertThat(read.get()).isEqualTo(FILE_BYTES);
    }

    @ParameterizedTest
    @EnumSource(names = {"READ", "DIRECT"})
    void aReadStopsWhereTheFileEnds(Disk.Mode mode) throws IOException {
        ByteBuffer buffer = alignedBuffer(2 << 20);

        try (DiskFile file = disk.open(path, mode)) {
            file.read(buffer, 0);
        }

        assertThat(buffer.position()).isEqualTo(FILE_BYTES);
    }

    @Test
    void anInterruptedReaderSpoilsACachedFileForNobodyElse() throws IOException {
        try (OpenFiles files = new OpenFiles(disk, 1)) {
            try (OpenFiles.Lease lease = files.lease(path, Disk.Mode.READ)) {
                Thread.currentThread().interrupt();
                assertThatIOException().isThrownBy(() -> lease.file().read(ByteBuffer.allocate(1), 0));
            } finally {
                assertThat(Thread.interrupted()).isTrue();
            }

            try (OpenFiles.Lease lease = files.lease(path, Disk.Mode.READ)) {
                assertThat(lease.file().size()).isEqualTo(FILE_BYTES);
            }
        }
    }

    private static ByteBuffer alignedBuffer(int length) {
        return ByteBuffer.allocateDirect(length + 2 * Disk.BLOCK_BYTES)
                .alignedSlice(Disk.BLOCK_BYTES)
                .limit(length);
    }
}
