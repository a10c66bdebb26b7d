package dev.millrace.base.disk;

import static java.util.Objects.requireNonNull;

import dev.millrace.base.metrics.Timing;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * The file operations that durable data depends on, so that tests can tear, drop and fail them.
 *
 * <p>A change to a file is sure to survive a power loss only after {@link DiskFile#sync}, and a change to a directory
 * only after {@link #syncDirectory}.
 */
public interface Disk {
    /** What the offset, length and memory address of {@link Mode#DIRECT} transfers must be multiples of. */
    int BLOCK_BYTES = 4096;

    enum Mode {
        READ,
        WRITE,
        /** Reads and writes that bypass the page cache where the file system allows it. They need direct buffers. */
        DIRECT
    }

    record Attributes(boolean directory, long size, Instant modified) {}

    /** Returns nothing if there is no such file or directory. */
    Optional<Attributes> attributes(Path path) throws IOException;

    /** Opens a file that exists. */
    DiskFile open(Path file, Mode mode) throws IOException;

    /** Creates an empty file, unless the file exists. */
    void createFile(Path file) throws IOException;

    /** Creates a directory in an existing one, unless it exists. */
    void createDirectory(Path directory) throws IOException;

    /** Returns the names in a directory, in no order. */
    List<String> list(Path directory) throws IOException;

    /** Atomically replaces {@code to}. */
    void rename(Path from, Path to) throws IOException;

    /** Deletes a file or an empty directory, if it exists. */
    void delete(Path path) throws IOException;

    void syncDirectory(Path directory) throws IOException;

    /** Returns the time that syncs of files have taken, if this disk keeps it. */
    default Timing syncs() {
        return new Timing();
    }

    /** Durably gives a file this content. A crash leaves the old content or the new, and perhaps a {@code .tmp} file. */
    default void replace(Path file, ByteBuffer content) throws IOException {
        Path temporary = file.resolveSibling(file.getFileName() + ".tmp");
        // An earlier attempt may have failed its fsync, after which that file cannot be trusted.
        delete(temporary);
        createFile(temporary);
        try (DiskFile out = open(temporary, Mode.WRITE)) {
            out.write(content, 0);
            out.sync();
        }
        rename(temporary, file);
        syncDirectory(requireNonNull(file.getParent()));
    }
}
