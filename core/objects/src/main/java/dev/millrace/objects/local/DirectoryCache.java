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
 * Caches the sorted names of large directories between the pages of a listing, so that it reads each directory once.
 *
 * <p>The server applies its own changes to the cached names. Changes by other programs are detected by the directory's
 * modification time. That time is coarse, so a new listing always reads the directory again, and a finished listing
 * drops its entry.
 */
final class DirectoryCache {
    private static final int MIN_NAMES = 1000;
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
        // Soft, so that an abandoned listing does not pin memory.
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

    /** Returns the cached names if they are current, and otherwise reads them. They may include deleted files. */
    NavigableSet<String> cachedOrRead(Selection selection) throws IOException {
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
        // Register the entry before reading, so that it receives the objects that are written meanwhile.
        synchronized (this) {
            entry = new Entry(names, modified(selection));
            entries.put(selection, entry);
        }
        boolean keep = false;
        try {
            disk.list(selection.directory()).stream()
                    .filter(name -> name.startsWith(selection.prefix()))
                    .forEach(names::add);
            keep = names.size() >= MIN_NAMES;
        } catch (NoSuchFileException emptiedMeanwhile) {
            // The directory was pruned, so it has no names.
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

    /** Runs a change that creates or deletes a file or the directories above it, and updates the cached names. */
    synchronized void apply(Path file, Change change) throws IOException {
        Map<Selection, Entry> affected = new HashMap<>(entries);
        affected.keySet().removeIf(selection -> !Directories.parentOf(file).startsWith(selection.directory()));
        // The entries are restored only if the change succeeds and no other program has changed their directories.
        affected.keySet().forEach(entries::remove);
        for (Selection selection : List.copyOf(affected.keySet())) {
            Optional<Instant> before = modified(selection);
            affected.computeIfPresent(selection, (same, entry) -> entry.modified.equals(before) ? entry : null);
        }
        change.run();
        for (Map.Entry<Selection, Entry> cached : affected.entrySet()) {
            Selection selection = cached.getKey();
            String name = file.getName(selection.directory().getNameCount()).toString();
            NavigableSet<String> names = cached.getValue().names.get();
            if (names != null) {
                if (name.startsWith(selection.prefix())) {
                    names.add(name);
                }
                cached.getValue().modified = modified(selection);
                entries.put(selection, cached.getValue());
            }
        }
    }

    private Optional<Instant> modified(Selection selection) throws IOException {
        return disk.attributes(selection.directory()).map(Disk.Attributes::modified);
    }
}
