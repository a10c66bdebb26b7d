package dev.millrace.objects.local;

import static java.util.Objects.requireNonNull;

import dev.millrace.base.disk.Disk;
import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Creates and deletes the directories of local buckets. Inside a bucket, a directory exists only while it holds an
 * object.
 */
record Directories(Disk disk, Path root) {

    boolean exists(Path directory) throws IOException {
        return disk.attributes(directory).filter(Disk.Attributes::directory).isPresent();
    }

    /** Creates a directory and those above it, the root included. They are not durable yet. */
    void create(Path directory) throws IOException {
        Optional<Disk.Attributes> found = disk.attributes(directory);
        if (found.isEmpty()) {
            create(parentOf(directory));
            disk.createDirectory(directory);
        } else if (!found.get().directory()) {
            throw new FileAlreadyExistsException(directory.toString(), null, "a file is where a directory is needed");
        }
    }

    /** Syncs every directory above a path, even those that existed: a killed process may have left them unsynced. */
    void syncAbove(Path path) throws IOException {
        for (Path entry = path; entry.startsWith(root); entry = parentOf(entry)) {
            disk.syncDirectory(parentOf(entry));
        }
    }

    /** Deletes the empty directories above a path, but not its bucket. */
    void pruneAbove(Path path) throws IOException {
        try {
            for (Path directory = parentOf(path); !parentOf(directory).equals(root); directory = parentOf(directory)) {
                disk.delete(directory);
            }
        } catch (DirectoryNotEmptyException stillNeeded) {
            // The directories above it are not empty either.
        }
    }

    /** Durably deletes a directory that holds no file. A crash may have left empty ones in it. */
    void deleteEmpty(Path directory) throws IOException {
        for (String name : disk.list(directory)) {
            Path entry = directory.resolve(name);
            if (exists(entry)) {
                deleteEmpty(entry);
            }
        }
        disk.delete(directory);
        disk.syncDirectory(parentOf(directory));
    }

    /** Returns the buckets that exist, each with the time of its last change. */
    SortedMap<String, Instant> buckets() throws IOException {
        SortedMap<String, Instant> buckets = new TreeMap<>();
        for (String name : disk.attributes(root).isPresent() ? disk.list(root) : List.<String>of()) {
            if (LocalNames.isBucket(name)) {
                disk.attributes(root.resolve(name))
                        .filter(Disk.Attributes::directory)
                        .ifPresent(bucket -> buckets.put(name, bucket.modified()));
            }
        }
        return buckets;
    }

    static Path parentOf(Path path) {
        return requireNonNull(path.getParent());
    }
}
