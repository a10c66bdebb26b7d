package dev.millrace.base.disk;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.millrace.base.DirectorySync;
import dev.millrace.base.PrivateFiles;
import dev.millrace.base.disk.Disk.Mode;
import dev.millrace.base.metrics.Timing;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The machine's own file system. */
public final class LocalDisk implements Disk {
    private static final Logger LOG = LoggerFactory.getLogger(LocalDisk.class);

    // The JDK passes a heap buffer through a direct one of the same size, which each thread then keeps.
    private static final int MAX_HEAP_TRANSFER_BYTES = 512 << 10;

    private final AtomicBoolean warnedOfPlainIo = new AtomicBoolean();
    private final Timing syncs = new Timing();
    private final DirectOpener directOpener;
    private final boolean ownerOnly;

    /** Opens a file for direct I/O. Tests use it to play a file system that refuses. */
    public interface DirectOpener {
        FileChannel open(Path file) throws IOException;
    }

    /** What it creates follows the umask. */
    public LocalDisk() {
        this(DirectIo::open);
    }

    public LocalDisk(DirectOpener directOpener) {
        this(directOpener, false);
    }

    private LocalDisk(DirectOpener directOpener, boolean ownerOnly) {
        this.directOpener = directOpener;
        this.ownerOnly = ownerOnly;
    }

    /** Returns a disk that creates {@link PrivateFiles}. */
    public static LocalDisk ownerOnly() {
        return new LocalDisk(DirectIo::open, true);
    }

    @Override
    public Timing syncs() {
        return syncs;
    }

    @Override
    public Optional<Attributes> attributes(Path path) throws IOException {
        try {
            BasicFileAttributes found = Files.readAttributes(path, BasicFileAttributes.class);
            return Optional.of(new Attributes(
                    found.isDirectory(), found.size(), found.lastModifiedTime().toInstant()));
        } catch (FileSystemException e) {
            // The JDK has no type of its own for a path that leads through a file.
            if (e instanceof NoSuchFileException || !Files.isDirectory(path.resolveSibling("."))) {
                return Optional.empty();
            }
            throw e;
        }
    }

    @Override
    public DiskFile open(Path file, Mode mode) throws IOException {
        return switch (mode) {
            case READ -> new LocalFile(FileChannel.open(file, READ), syncs);
            case WRITE -> new LocalFile(FileChannel.open(file, WRITE), syncs);
            case DIRECT -> openDirect(file);
        };
    }

    private DiskFile openDirect(Path file) throws IOException {
        try {
            return new LocalFile(directOpener.open(file), syncs);
        } catch (IOException | UnsupportedOperationException refused) {
            DiskFile plain = new LocalFile(FileChannel.open(file, READ, WRITE), syncs);
            if (!warnedOfPlainIo.getAndSet(true)) {
                LOG.info("Writing through the page cache, because direct I/O is refused: {}", refused.getMessage());
            }
            return plain;
        }
    }

    @Override
    public void createFile(Path file) throws IOException {
        if (ownerOnly) {
            PrivateFiles.createFile(file);
        } else {
            FileChannel.open(file, CREATE, WRITE).close();
        }
    }

    @Override
    public void createDirectory(Path directory) throws IOException {
        if (ownerOnly) {
            PrivateFiles.createDirectory(directory);
        } else {
            Files.createDirectories(directory);
        }
    }

    @Override
    public List<String> list(Path directory) throws IOException {
        try (Stream<Path> paths = Files.list(directory)) {
            return paths.map(path -> path.getFileName().toString()).toList();
        }
    }

    @Override
    public void rename(Path from, Path to) throws IOException {
        Files.move(from, to, StandardCopyOption.ATOMIC_MOVE, StandardCopyOption.REPLACE_EXISTING);
    }

    @Override
    public void delete(Path path) throws IOException {
        Files.deleteIfExists(path);
    }

    @Override
    public void syncDirectory(Path directory) throws IOException {
        DirectorySync.sync(directory);
    }

    private record LocalFile(FileChannel channel, Timing syncs) implements DiskFile {
        @Override
        public void read(ByteBuffer into, long offset) throws IOException {
            long at = offset;
            // The size is checked only after a short read, because direct I/O would refuse to continue from an
            // unaligned end.
            while (into.hasRemaining() && (at == offset || at < channel.size())) {
                int count = channel.read(nextTransfer(into), at);
                if (count < 0) {
                    return;
                }
                into.position(into.position() + count);
                at += count;
            }
        }

        @Override
        public void write(ByteBuffer from, long offset) throws IOException {
            for (long at = offset; from.hasRemaining(); ) {
                int count = channel.write(nextTransfer(from), at);
                from.position(from.position() + count);
                at += count;
            }
        }

        private static ByteBuffer nextTransfer(ByteBuffer buffer) {
            int most = buffer.isDirect() ? Integer.MAX_VALUE : MAX_HEAP_TRANSFER_BYTES;
            return buffer.slice(buffer.position(), Math.min(buffer.remaining(), most));
        }

        @Override
        public void sync() throws IOException {
            long begun = System.nanoTime();
            channel.force(false);
            syncs.addSince(begun);
        }

        @Override
        public void truncate(long size) throws IOException {
            channel.truncate(size);
        }

        @Override
        public long size() throws IOException {
            return channel.size();
        }

        @Override
        public boolean isOpen() {
            return channel.isOpen();
        }

        @Override
        public void close() throws IOException {
            channel.close();
        }
    }
}
