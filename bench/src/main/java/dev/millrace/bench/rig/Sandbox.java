package dev.millrace.bench.rig;

import dev.millrace.bench.Cleanup;
import dev.millrace.bench.load.BenchFailure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;

/** The files and processes of one measurement. None outlives it. Relative paths start at the repository's root. */
public final class Sandbox implements AutoCloseable {
    // Not the temporary directory, which is often in memory, where fsync costs nothing.
    private static final Path PARENT = Path.of("bench", "target");

    private final Cleanup cleanup = new Cleanup();
    private final Path directory;

    public Sandbox() throws IOException {
        directory = Files.createTempDirectory(PARENT, "sandbox-").toAbsolutePath();
        cleanup.add(this::delete);
    }

    public Path resolve(String name) {
        return directory.resolve(name);
    }

    public Program start(String name, ProcessBuilder command) {
        try {
            Program program = new Program(name, command, Files.createTempFile(directory, "output-", ".txt"));
            cleanup.add(program::stop);
            return program;
        } catch (IOException e) {
            throw new BenchFailure("cannot run " + command.command().get(0), e);
        }
    }

    /** Runs a command to its end, and returns what it printed. */
    public String run(String name, String... command) {
        return start(name, new ProcessBuilder(command)).finish();
    }

    public void closeWith(Runnable step) {
        cleanup.add(step);
    }

    @Override
    public void close() {
        cleanup.close();
    }

    private void delete() {
        try (Stream<Path> paths = Files.walk(directory)) {
            for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(path);
            }
            // Otherwise the next measurement's first fsync would pay for this one's deletions.
            new ProcessBuilder("sync").start().onExit().join();
        } catch (IOException e) {
            throw new BenchFailure("cannot delete " + directory, e);
        }
    }
}
