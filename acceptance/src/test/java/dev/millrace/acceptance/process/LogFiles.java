package dev.millrace.acceptance.process;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The files that hold a data directory's records. */
final class LogFiles {
    private LogFiles() {}

    static List<Path> in(Path data) throws IOException {
        try (Stream<Path> files = Files.walk(data.resolve("logs"))) {
            return files.filter(Files::isRegularFile).toList();
        }
    }

    static long mebibytesIn(Path data) throws IOException {
        return in(data).stream().mapToLong(file -> file.toFile().length()).sum() >> 20;
    }
}
