package dev.millrace.access.buckets;

import dev.millrace.base.Digests;
import dev.millrace.objects.ObjectId;
import dev.millrace.store.ValueFormat;
import dev.millrace.store.disk.Disk;
import dev.millrace.store.disk.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import java.util.TreeMap;

/** The headers of local objects, each set in a file named by a hash. An object without any has no such file. */
final class HeaderFiles {
    private static final ValueFormat<Stored> FORMAT = new ValueFormat<>(Stored.class, 1);

    private final Disk disk;
    private final Directories directories;
    private final Path directory;

    /** The size shows whether someone has replaced the object's file by hand. */
    private record Stored(long size, Map<String, String> headers) {}

    HeaderFiles(Disk disk, Directories directories, Path directory) {
        this.disk = disk;
        this.directories = directories;
        this.directory = directory;
    }

    /** {@code size} is that of the content, which is not the file's if that is encrypted. */
    StoredObject describe(ObjectId id, Disk.Attributes file, long size) throws IOException {
        Map<String, String> headers = new TreeMap<>(read(id, file.size()));
        // The suffix marks it as no MD5, so that clients do not compare it with one.
        Instant time = file.modified();
        headers.putIfAbsent(
                StoredObject.ETAG,
                "\"%016x%08x%08x-1\"".formatted(file.size(), (int) time.getEpochSecond(), time.getNano()));
        return new StoredObject(id, size, time, headers);
    }

    void write(ObjectId id, long size, Map<String, String> headers) throws IOException {
        if (!headers.isEmpty()) {
            directories.create(directory);
            disk.replace(pathOf(id), ByteBuffer.wrap(FORMAT.encode(new Stored(size, headers))));
            directories.syncAbove(directory);
        }
    }

    void delete(ObjectId id) throws IOException {
        if (disk.attributes(pathOf(id)).isPresent()) {
            disk.delete(pathOf(id));
            disk.syncDirectory(directory);
        }
    }

    private Map<String, String> read(ObjectId id, long size) throws IOException {
        Path path = pathOf(id);
        try (DiskFile file = disk.open(path, Disk.Mode.READ)) {
            ByteBuffer bytes = ByteBuffer.allocate(Math.toIntExact(file.size()));
            file.read(bytes, 0);
            Stored stored = FORMAT.parse(path.toString(), bytes.array());
            return stored.size() == size ? stored.headers() : Map.of();
        } catch (NoSuchFileException e) {
            return Map.of();
        }
    }

    private Path pathOf(ObjectId id) {
        return directory.resolve(Digests.sha256Hex(id.toString()));
    }
}
