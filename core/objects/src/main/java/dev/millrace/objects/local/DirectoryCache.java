package dev.millrace.objects.local;

import dev.millrace.base.disk.Disk;
import java.io.IOException;
import java.lang.ref.SoftReference;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListSet;

/**
 * Keeps the sorted names of large directories from one page of a listing to the next, so that a whole listing reads each
 * directory once.
 *
 * <p>The server's own changes are applied to the kept names. Another program's show in the directory's modification time.
 * That time is coarse, so a listing from the start never uses kept names, and one that reaches their end drops them.
 */
final class DirectoryCache {
    private static final int LEAST_NAMES = 1000;
    private static final int MAX_DIRECTORIES = 16;

    private final Disk disk;
    // The least recently used comes first.
    private final Map<Selection, Entry> entries = new LinkedHashMap<>(16, 0.75f, true);

    /** The names in a directory that start with a prefix. */
    record Selection(Path directory, String prefix) {}

    interface Change {
        void run() throws IOException;
    }

    private static final class Entry {
        // A listing that is abandoned must not hold memory that others need.
        final SoftReference<NavigableSet<String>> names;
        Optional<Instant> modified;
        boolean loaded;

        Entry(NavigableSet<String> names, Optional<Instant> modified) {
            this.names = new SoftReference<>(names);
            this.modified = modified;
        }
    }

    DirectoryCache(Disk disk) {
        this.disk = disk;
    }

    /** Returns the kept names if they still hold, and otherwise reads them. Names of deleted files may be among them. */
    NavigableSet<String> keptOrRead(Selection selection) throws IOException {
        synchronized (this) {
            Entry entry = entries.get(selection);
            NavigableSet<String> names = entry == null ? null : entry.names.get();
            if (entry != null && names != null && entry.loaded && entry.modified.equals(modified(selection))) {
                return names;
            }
        }
        return read(selection);
    }

    NavigableSet<String> read(Selection selection) throws IOException {
        NavigableSet<String> names = new ConcurrentSkipListSet<>(Listing.ORDER);
        Entry entry;
        // The entry comes first, so that it gets the objects that are written while the directory is read.
        synchronized (this) {
            entry = new Entry(names, modified(selection));
            entries.put(selection, entry);
        }
        boolean keep = false;
        try {
            disk.list(selection.directory()).stream()
                    .filter(name -> name.startsWith(selection.prefix()))
                    .forEach(names::add);
            keep = names.size() >= LEAST_NAMES;
        } catch (NoSuchFileException emptiedMeanwhile) {
            // Then it holds nothing.
        } finally {
            finishLoading(selection, entry, keep);
        }
        return names;
    }

    private synchronized void finishLoading(Selection selection, Entry entry, boolean keep) {
        entry.loaded = true;
        if (!keep) {
            entries.remove(selection, entry);
        } else if (entries.size() > MAX_DIRECTORIES) {
            entries.remove(entries.keySet().iterator().next());
        }
    }

    synchronized void drop(Selection selection) {
        entries.remove(selection);
    }

    /** Runs the creation or the deletion of a file, and of the directories above it. */
    synchronized void apply(Path file, Change change) throws IOException {
        Map<Selection, Entry> affected = new HashMap<>(entries);
        affected.keySet().removeIf(selection -> !Directories.parentOf(file).startsWith(selection.directory()));
        // They come back only if all goes well, and no other program has changed their directories.
        affected.keySet().forEach(entries::remove);
        for (Selection selection : List.copyOf(affected.keySet())) {
            Optional<Instant> before = modified(selection);
            affected.computeIfPresent(selection, (same, entry) -> entry.modified.equals(before) ? entry : null);
        }
        change.run();
        for (Map.Entry<Selection, Entry> kept : affected.entrySet()) {
            Selection selection = kept.getKey();
            String name = file.getName(selection.directory().getNameCount()).toString();
            NavigableSet<String> names = kept.getValue().names.get();
            if (names != null) {
                if (name.startsWith(selection.prefix())) {
                    names.add(name);
                }
                kept.getValue().modified = modified(selection);
                entries.put(selection, kept.getValue());
            }
        }
    }

    private Optional<Instant> modified(Selection selection) throws IOException {
        return disk.attributes(selection.directory()).map(Disk.Attributes::modified);
    }
}
