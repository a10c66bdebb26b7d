package dev.millrace.store.embedded;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.millrace.base.PrivateFiles;
import dev.millrace.store.StoreException;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Keeps every other store out of a directory, until it is closed or the process ends, however it ends.
 *
 * <p>A process loses its lock on a file when it closes <em>any</em> descriptor of that file. So a second store in this
 * process must not even open {@code lock}, and the JVM turns it away at {@code lock.jvm}, across class loaders.
 */
final class DirectoryLock implements Closeable {
    private final FileChannel withinJvm;
    private final FileChannel acrossProcesses;

    DirectoryLock(Path directory) throws IOException {
        withinJvm = lock(directory, "lock.jvm");
        try {
            acrossProcesses = lock(directory, "lock");
        } catch (IOException | RuntimeException e) {
            withinJvm.close();
            throw e;
        }
    }

    /** Locks for a process that only reads, and runs no store. A copy of a directory may lack the file. */
    static Closeable share(Path directory) throws IOException {
        Path file = directory.resolve("lock");
        return Files.exists(file) ? hold(FileChannel.open(file, READ), true, directory) : () -> {};
    }

    private static FileChannel lock(Path directory, String name) throws IOException {
        // Whoever can read the file can lock it, and so keep the server from starting.
        PrivateFiles.restrict(directory.resolve(name));
        return hold(PrivateFiles.open(directory.resolve(name), CREATE, WRITE), false, directory);
    }

    private static FileChannel hold(FileChannel file, boolean shared, Path directory) throws IOException {
        try {
            if (!tryLock(file, shared)) {
                throw new StoreException("The data directory " + directory + " is in use by "
                        + (shared ? "a" : "another") + " Millrace server");
            }
            return file;
        } catch (IOException | RuntimeException e) {
            file.close();
            throw e;
        }
    }

    private static boolean tryLock(FileChannel file, boolean shared) throws IOException {
        try {
            return file.tryLock(0, Long.MAX_VALUE, shared) != null;
        } catch (OverlappingFileLockException heldByThisProcess) {
            return false;
        }
    }

    @Override
    public void close() throws IOException {
        try (withinJvm) {
            acrossProcesses.close();
        }
    }
}
