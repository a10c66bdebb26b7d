package dev.millrace.store.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.base.PrivateFiles;
import dev.millrace.base.disk.Disk;
import dev.millrace.base.disk.LocalDisk;
import dev.millrace.store.StoreException;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Claims a data directory for this process, and checks that this release can read it. */
final class DataDirectory implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(DataDirectory.class);
    private static final int FORMAT = 1;
    private static final Pattern FORMAT_LINE = Pattern.compile("millrace-data (\\d{1,9})\\s*");

    private final DirectoryLock lock;

    private DataDirectory(DirectoryLock lock) {
        this.lock = lock;
    }

    /** The subdirectories are private. The directory itself follows the umask, so that others can reach its buckets. */
    static DataDirectory claim(Path path, List<Path> subdirectories) throws IOException {
        Disk disk = new LocalDisk();
        if (Files.exists(path) && !Files.isDirectory(path)) {
            throw new StoreException("The data directory " + path + " is a file");
        }
        createDurably(disk, path);
        DirectoryLock lock = new DirectoryLock(path);
        try {
            checkFormat(disk, path);
            warnIfRestored(path);
            for (Path subdirectory : subdirectories) {
                PrivateFiles.createDirectory(subdirectory);
                PrivateFiles.restrict(subdirectory);
            }
            disk.syncDirectory(path);
            return new DataDirectory(lock);
        } catch (IOException | RuntimeException e) {
            lock.close();
            throw e;
        }
    }

    /** Locks servers out of an existing directory, without writing to it. */
    static Closeable claimToRead(Path path) throws IOException {
        if (!Files.exists(path.resolve("format"))) {
            throw new StoreException(path + " is not the data directory of a single node: it has no file 'format'");
        }
        checkFormat(new LocalDisk(), path);
        return DirectoryLock.share(path);
    }

    /**
     * The file "format" is written once. Backup tools keep a file's time of modification, so in a restored directory it was
     * modified before it was created. Setting that time again makes the warning appear once.
     */
    private static void warnIfRestored(Path path) throws IOException {
        Path file = path.resolve("format");
        BasicFileAttributes times = Files.readAttributes(file, BasicFileAttributes.class);
        if (times.lastModifiedTime().compareTo(times.creationTime()) < 0) {
            LOG.warn(
                    "The data directory {} is a copy, such as a restored backup. Deliveries go on from its checkpoints, so records that it still held may arrive twice",
                    path);
            try {
                Files.setLastModifiedTime(
                        file, FileTime.from(times.creationTime().toInstant().plusSeconds(1)));
            } catch (IOException e) {
                // Only the file's owner may set its time, and that is no reason to refuse the start.
                LOG.warn(
                        "That warning will be repeated at each start, since {} cannot be changed: {}",
                        file,
                        e.toString());
            }
        }
    }

    private static void createDurably(Disk disk, Path directory) throws IOException {
        Path parent = directory.getParent();
        if (parent != null && !Files.exists(directory)) {
            createDurably(disk, parent);
            disk.createDirectory(directory);
            disk.syncDirectory(parent);
        }
    }

    private static void checkFormat(Disk disk, Path path) throws IOException {
        Path file = path.resolve("format");
        if (!Files.exists(file)) {
            disk.replace(file, UTF_8.encode("millrace-data " + FORMAT + "\n"));
            return;
        }
        Matcher line = FORMAT_LINE.matcher(new String(Files.readAllBytes(file), UTF_8));
        if (!line.matches()) {
            throw new StoreException(file + " does not name a Millrace data format");
        }
        if (Integer.parseInt(line.group(1)) > FORMAT) {
            throw new StoreException("The data directory " + path + " has format " + line.group(1)
                    + ", written by a newer Millrace; this release reads formats up to " + FORMAT);
        }
    }

    @Override
    public void close() throws IOException {
        lock.close();
    }
}
