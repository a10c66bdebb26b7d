package dev.millrace.access.buckets;

import dev.millrace.base.Digests;
import dev.millrace.store.ValueFormat;
import dev.millrace.store.disk.Disk;
import dev.millrace.store.disk.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;

/** The tags of local buckets, each set in a file named by a hash. A bucket without any has no such file. */
final class TagFiles {
    private static final ValueFormat<Stored> FORMAT = new ValueFormat<>(Stored.class, 1);

    private final Disk disk;
    private final Directories directories;
    private final Path directory;

    private record Stored(Map<String, String> tags) {}

    TagFiles(Disk disk, Directories directories, Path directory) {
        this.disk = disk;
        this.directories = directories;
        this.directory = directory;
    }

    Map<String, String> read(String bucket) throws IOException {
        Path path = pathOf(bucket);
        try (DiskFile file = disk.open(path, Disk.Mode.READ)) {
            ByteBuffer bytes = ByteBuffer.allocate(Math.toIntExact(file.size()));
            file.read(bytes, 0);
            return FORMAT.parse(path.toString(), bytes.array()).tags();
        } catch (NoSuchFileException e) {
            return Map.of();
        }
    }

    void write(String bucket, Map<String, String> tags) throws IOException {
        if (!tags.isEmpty()) {
            directories.create(directory);
            disk.replace(pathOf(bucket), ByteBuffer.wrap(FORMAT.encode(new Stored(tags))));
            directories.syncAbove(directory);
        } else if (disk.attributes(directory).isPresent()) {
            disk.delete(pathOf(bucket));
            disk.syncDirectory(directory);
        }
    }

    private Path pathOf(String bucket) {
        return directory.resolve(Digests.sha256Hex(bucket));
    }
}
