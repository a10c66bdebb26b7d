package dev.millrace.store.segments;

import static java.util.Objects.requireNonNull;

import dev.millrace.store.LogId;
import dev.millrace.store.disk.Disk;
import dev.millrace.store.disk.OpenFiles;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The directory of one log: its segments, and an empty marker file for each sealed shard. */
record LogDirectory(Disk disk, LogId log, Path path) {
    static final String DELETED_SUFFIX = ".deleted";

    private static final Pattern SEAL_MARKER = Pattern.compile("shard-(\\d{1,10})\\.sealed");

    /** What a directory holds. The segments have consecutive numbers. */
    record Contents(List<Segment> segments, boolean lastIsFinished, Set<Integer> sealedShards) {}

    Contents read() throws IOException {
        // A killed process may have left changes that can be seen but would not survive a power loss.
        disk.syncDirectory(path);
        List<String> names = disk.list(path);
        TreeMap<Long, Segment> found = new TreeMap<>();
        Set<Integer> sealedShards = new HashSet<>();
        for (String name : names) {
            Segment.ofFile(this, name).ifPresent(segment -> found.put(segment.number(), segment));
            Matcher marker = SEAL_MARKER.matcher(name);
            if (marker.matches()) {
                sealedShards.add(Integer.parseInt(marker.group(1)));
            } else if (name.endsWith(".tmp")) {
                disk.delete(path.resolve(name));
            }
        }
        boolean lastIsFinished = found.isEmpty()
                || names.contains(
                        found.lastEntry().getValue().indexFile().getFileName().toString());
        return new Contents(withMissing(found.values()), lastIsFinished, sealedShards);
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

    void markSealed(Set<Integer> shards) throws IOException {
        for (int shard : shards) {
            disk.createFile(path.resolve("shard-" + shard + ".sealed"));
        }
        sync();
    }

    void sync() throws IOException {
        disk.syncDirectory(path);
    }

    /** One rename takes the whole log away, so a crash never leaves a part of it. Safe to repeat after a failure. */
    void delete(OpenFiles files) throws IOException {
        Path root = requireNonNull(path.getParent());
        Path remains = root.resolve(log + DELETED_SUFFIX);
        try {
            disk.rename(path, remains);
        } catch (NoSuchFileException e) {
            // An earlier attempt got further, or there never was such a log.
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
