package dev.millrace.base;

import static java.util.stream.Collectors.toMap;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Detects changes to files that were read. Not thread-safe. */
public final class FileWatch {
    /**
     * How often to call {@link #hasChanged}. A changed file must also stay unchanged for this long before it is
     * reported.
     */
    public static final Duration PERIOD = Duration.ofMillis(250);

    private final Map<Path, List<Object>> asRead = new HashMap<>();
    private Map<Path, List<Object>> lastSeen = Map.of();

    /** Starts to watch a file, which need not exist. Call this before reading the file, so that no change is missed. */
    public Path noting(Path file) {
        asRead.put(file, stampOf(file));
        return file;
    }

    /**
     * Whether a file has changed, and all files have been stable since the previous call. The delay makes it unlikely
     * that a half-written file is read.
     */
    public boolean hasChanged() {
        Map<Path, List<Object>> before = lastSeen;
        lastSeen = asRead.keySet().stream().collect(toMap(file -> file, FileWatch::stampOf));
        return !lastSeen.equals(asRead) && lastSeen.equals(before);
    }

    private static List<Object> stampOf(Path file) {
        try {
            BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
            return List.of(
                    attributes.lastModifiedTime(),
                    attributes.size(),
                    String.valueOf(attributes.fileKey()),
                    Files.isReadable(file));
        } catch (IOException absent) {
            return List.of();
        }
    }
}
