package dev.millrace.store.segments;

import static java.util.Objects.requireNonNull;

import dev.millrace.base.disk.Disk;
import dev.millrace.base.disk.OpenFiles;
import dev.millrace.store.LogId;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.TreeMap;

/** The directory of one log: its segments and its {@link Seals}. */
record LogDirectory(Disk disk, LogId log, Path path) {
    static final String DELETED_SUFFIX = ".deleted";

    /** What a directory holds. The segments have consecutive numbers. */
    record Contents(List<Segment> segments, boolean lastIsFinished) {}

    Contents read() throws IOException {
        // A killed process may have left changes that can be seen but would not survive a power loss.
        disk.syncDirectory(path);
        List<String> names = disk.list(path);
        for (String name : names) {
            if (name.endsWith(".tmp")) {
                disk.delete(path.resolve(name));
            }
        }
        return contentsAmong(names);
    }

    Contents contentsAmong(List<String> names) {
        TreeMap<Long, Segment> found = new TreeMap<>();
        names.forEach(name -> Segment.ofFile(this, name).ifPresent(segment -> found.put(segment.number(), segment)));
        boolean lastIsFinished = found.isEmpty()
                || names.contains(
                        found.lastEntry().getValue().indexFile().getFileName().toString());
        return new Contents(withMissing(found.values()), lastIsFinished);
    }

    /** Stands in for segments whose files have vanished, so that reading them fails instead of skipping records. */
    private List<Segment> withMissing(Collection<Segment> found) {
        List<Segment> segments = new ArrayList<>();
        for (Segment segment : found) {
            while (!segments.isEmpty() && segments.get(segments.size() - 1).number() + 1 < segment.number()) {
                segments.add(new Segment(this, segments.get(segments.size() - 1).number() + 1, segment.startMillis()));
            }
            segments.add(segment);
        }
        return segments;
    }

    void sync() throws IOException {
        disk.syncDirectory(path);
    }

    /** One rename takes the whole log away, so a crash never leaves a part of it. Safe to repeat after a failure. */
    void delete(OpenFiles files) throws IOException {
        Path root = requireNonNull(path.getParent());
        Path remains = root.resolve(log + DELETED_SUFFIX);
        try {
            // Windows does not rename a directory that has open files.
            disk.list(path).forEach(name -> files.forget(path.resolve(name)));
            disk.rename(path, remains);
        } catch (NoSuchFileException e) {
            // An earlier attempt already renamed the directory, or the log never existed.
        }
        disk.syncDirectory(root);
        for (String name : namesIfPresent(remains)) {
            files.forget(path.resolve(name));
            disk.delete(remains.resolve(name));
        }
        disk.delete(remains);
    }

    private List<String> namesIfPresent(Path directory) throws IOException {
        try {
            return disk.list(directory);
        } catch (NoSuchFileException e) {
            return List.of();
        }
    }
}
