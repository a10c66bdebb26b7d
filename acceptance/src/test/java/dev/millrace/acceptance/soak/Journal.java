package dev.millrace.acceptance.soak;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;

/** Follows a file that another program appends lines to. */
final class Journal implements AutoCloseable {
    private final BufferedReader reader;
    private final StringBuilder line = new StringBuilder();

    Journal(Path file) throws IOException {
        reader = Files.newBufferedReader(file);
    }

    /** Hands over the lines that were completed since the last call. */
    void readOn(Consumer<String> lines) throws IOException {
        char[] block = new char[1 << 16];
        for (int count = reader.read(block); count > 0; count = reader.read(block)) {
            line.append(block, 0, count);
            int end = line.lastIndexOf("\n") + 1;
            line.substring(0, end).lines().forEach(lines);
            line.delete(0, end);
        }
    }

    @Override
    public void close() throws IOException {
        reader.close();
    }
}
