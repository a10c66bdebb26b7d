package dev.millrace.base.disk;

import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Stream;

/** The paths of a {@link SimulatedDisk}. Guarded by the disk's lock. */
final class FileTree {
    private final DirectoryInode root = new DirectoryInode();

    FileInode file(Path path) throws IOException {
        if (parentOf(path).get(nameOf(path)) instanceof FileInode file) {
            return file;
        }
        throw new NoSuchFileException(path.toString());
    }

    DirectoryInode directory(Path path) throws IOException {
        DirectoryInode directory = root;
        for (Path name : absolute(path)) {
            if (!(directory.get(name.toString()) instanceof DirectoryInode child)) {
                throw new NoSuchFileException(path.toString());
            }
            directory = child;
        }
        return directory;
    }

    Optional<Inode> find(Path path) throws IOException {
        try {
            return Optional.ofNullable(parentOf(path).get(nameOf(path)));
        } catch (NoSuchFileException e) {
            return Optional.empty();
        }
    }

    Stream<FileInode> files() {
        return root.filesBelow();
    }

    void createDurableDirectories(Path path) {
        DirectoryInode directory = root;
        for (Path name : absolute(path)) {
            if (directory.get(name.toString()) == null) {
                directory.link(name.toString(), new DirectoryInode());
                directory.sync();
            }
            directory = (DirectoryInode) directory.get(name.toString());
        }
    }

    void createIfAbsent(Path path, Inode inode) throws IOException {
        DirectoryInode parent = parentOf(path);
        if (parent.get(nameOf(path)) == null) {
            parent.link(nameOf(path), inode);
        }
    }

    /** Between two directories this is two changes, each durable once its own directory is synced. */
    void rename(Path from, Path to) throws IOException {
        DirectoryInode source = parentOf(from);
        DirectoryInode target = parentOf(to);
        Inode inode = source.get(nameOf(from));
        if (inode == null) {
            throw new NoSuchFileException(from.toString());
        }
        requireNoEntries(target.get(nameOf(to)), to);
        if (source == target) {
            source.rename(nameOf(from), nameOf(to));
        } else {
            target.link(nameOf(to), inode);
            source.unlink(nameOf(from));
        }
    }

    void deleteIfPresent(Path path) throws IOException {
        DirectoryInode parent;
        try {
            parent = parentOf(path);
        } catch (NoSuchFileException e) {
            return;
        }
        Inode inode = parent.get(nameOf(path));
        if (inode != null) {
            requireNoEntries(inode, path);
            parent.unlink(nameOf(path));
        }
    }

    void losePower(Random random) {
        root.losePower(random);
    }

    private static void requireNoEntries(Inode inode, Path path) throws IOException {
        if (inode instanceof DirectoryInode directory && !directory.names().isEmpty()) {
            throw new DirectoryNotEmptyException(path.toString());
        }
    }

    private DirectoryInode parentOf(Path path) throws IOException {
        return directory(absolute(path).getParent());
    }

    private static String nameOf(Path path) {
        return path.getFileName().toString();
    }

    private static Path absolute(Path path) {
        return path.toAbsolutePath().normalize();
    }
}
