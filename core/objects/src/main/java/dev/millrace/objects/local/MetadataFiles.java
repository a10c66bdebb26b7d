package dev.millrace.objects.local;

import dev.millrace.base.Digests;
import dev.millrace.base.ExplainedException;
import dev.millrace.base.disk.Disk;
import dev.millrace.base.disk.DiskFile;
import dev.millrace.base.json.VersionedJson;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;

/** A directory of small values, such as objects' headers. Each file is named by the SHA-256 of its owner's name. */
record MetadataFiles<T>(Disk disk, Directories directories, Path directory, VersionedJson<T> format) {
    Optional<T> read(String owner) throws IOException {
        Path path = pathOf(owner);
        try (DiskFile file = disk.open(path, Disk.Mode.READ)) {
            ByteBuffer bytes = ByteBuffer.allocate(Math.toIntExact(file.size()));
            file.read(bytes, 0);
            return Optional.of(format.decode(path.toString(), bytes.array()));
        } catch (NoSuchFileException e) {
            return Optional.empty();
        } catch (ExplainedException e) {
            // Unchecked, so that a delivery counts damaged metadata as the server's failure and not the destination's.
            throw new UncheckedIOException(e);
        }
    }

    boolean exists(String owner) throws IOException {
        return disk.attributes(pathOf(owner)).isPresent();
    }

    void write(String owner, T value) throws IOException {
        directories.create(directory);
        disk.replace(pathOf(owner), ByteBuffer.wrap(format.encode(value)));
        directories.syncAbove(directory);
    }

    void delete(String owner) throws IOException {
        if (disk.attributes(directory).isPresent()) {
            disk.delete(pathOf(owner));
            disk.syncDirectory(directory);
        }
    }

    private Path pathOf(String owner) {
        return directory.resolve(Digests.sha256Hex(owner));
    }
}
