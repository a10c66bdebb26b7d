package dev.millrace.bench.rig;

import dev.millrace.bench.load.BenchFailure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** What Linux says that a process has used. */
public record Usage(long pid) {
    /** Bytes passed to it by read calls: from files, cached or not, and from sockets. Mapped files are not counted. */
    public long bytesRead() throws IOException {
        return field("io", "rchar");
    }

    /** Bytes fetched from the disk for it, read-ahead included. */
    public long bytesReadFromDisk() throws IOException {
        return field("io", "read_bytes");
    }

    public double peakResidentMebibytes() throws IOException {
        return field("status", "VmHWM") / 1024.0;
    }

    public double residentMebibytes() throws IOException {
        return field("status", "VmRSS") / 1024.0;
    }

    /** Leaves out mapped files, whose pages all servers on a machine share. */
    public double privateMebibytes() throws IOException {
        return field("status", "RssAnon") / 1024.0;
    }

    public long threads() throws IOException {
        return field("status", "Threads");
    }

    public int openFiles() throws IOException {
        try (Stream<Path> descriptors = Files.list(path("fd"))) {
            return (int) descriptors.count();
        }
    }

    private long field(String file, String name) throws IOException {
        return Files.readAllLines(path(file)).stream()
                .map(line -> line.split(":?\\s+", -1))
                .filter(words -> words[0].equals(name))
                .map(words -> Long.parseLong(words[1]))
                .findFirst()
                .orElseThrow(() -> new BenchFailure("%s has no %s".formatted(path(file), name)));
    }

    private Path path(String file) {
        return Path.of("/proc", Long.toString(pid), file);
    }
}
