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

/** Tells when files that were read have been written again. It belongs to one thread at a time. */
public final class FileWatch {
    /** How often to ask, which is also how long a file must stand still. */
    public static final Duration PERIOD = Duration.ofMillis(250);

    private final Map<Path, List<Object>> asRead = new HashMap<>();
    private Map<Path, List<Object>> lastSeen = Map.of();

    /** Call it before reading the file, so that no change is missed. The file need not exist. */
    public Path noting(Path file) {
        asRead.put(file, stampOf(file));
        return file;
    }

    /** Whether any has changed, and none has since the last call. So a file is seldom read while it is half written. */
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
