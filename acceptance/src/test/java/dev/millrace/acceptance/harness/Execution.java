package dev.millrace.acceptance.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** One run of a command: a {@link Program} or a {@link HostedServer}. What it prints is kept in a scratch directory. */
public abstract class Execution implements AutoCloseable {
    final Path directory = Repository.newScratchDirectory();

    abstract boolean isAlive();

    /** Asks it to stop in good order, and waits until it has. */
    public abstract Program.Outcome terminate();

    @Override
    public abstract void close();

    public String output() {
        return read("stdout");
    }

    public String errors() {
        return read("stderr");
    }

    final String read(String name) {
        Path file = directory.resolve(name);
        try {
            return Files.exists(file) ? new String(Files.readAllBytes(file), UTF_8) : "";
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
