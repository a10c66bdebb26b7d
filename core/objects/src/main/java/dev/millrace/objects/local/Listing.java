package dev.millrace.objects.local;

import dev.millrace.base.disk.Disk;
import dev.millrace.objects.ObjectId;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Iterator;
import java.util.NavigableSet;
import java.util.PriorityQueue;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** Iterates over the objects of a local bucket in S3's order. It reads a directory only when it gets there. */
public final class Listing {
    /** S3 orders keys by their UTF-8 bytes, which is the order of their code points. */
    public static final Comparator<String> ORDER = Listing::compareCodePoints;

    private final Disk disk;
    private final DirectoryCache cache;
    private final Path bucketDirectory;
    private final ObjectId prefix;
    private final String after;

    // Holds the next name of each open directory, and the unopened directories, whose keys end in a slash. A plain
    // depth-first walk would not do, because "a-b" sorts between "a" and "a/".
    private final Queue<Entry> ahead = new PriorityQueue<>(Comparator.comparing(Entry::key, ORDER));

    /** {@code rest} holds the names that follow it in its directory. */
    private record Entry(String key, @Nullable Cursor rest) {}

    private record Cursor(String directory, DirectoryCache.Selection selection, Iterator<String> names) {}

    Listing(Disk disk, DirectoryCache cache, Path bucketDirectory, ObjectId prefix, String after) throws IOException {
        this.disk = disk;
        this.cache = cache;
        this.bucketDirectory = bucketDirectory;
        this.prefix = prefix;
        this.after = after;
        open("");
    }

    /** Returns null at the end. */
    public @Nullable ObjectId next() throws IOException {
        while (!ahead.isEmpty()) {
            String key = take();
            if (key.endsWith("/")) {
                open(key);
            } else if (LocalNames.validateKey(key).isEmpty()) {
                Disk.Attributes entry =
                        disk.attributes(bucketDirectory.resolve(key)).orElse(null);
                if (entry != null && entry.directory() && mayHoldWanted(key + "/")) {
                    ahead.add(new Entry(key + "/", null));
                } else if (entry != null && !entry.directory() && isWanted(key)) {
                    return new ObjectId(prefix.bucket(), key);
                }
            }
        }
        return null;
    }

    /** Skips the keys under a common prefix of the key that was returned last. */
    public void skipAllUnder(String start) {
        while (!ahead.isEmpty() && ahead.element().key().startsWith(start)) {
            take();
        }
    }

    private String take() {
        Entry first = ahead.remove();
        if (first.rest() != null) {
            advance(first.rest());
        }
        return first.key();
    }

    private void advance(Cursor cursor) {
        if (cursor.names().hasNext()) {
            ahead.add(new Entry(cursor.directory() + cursor.names().next(), cursor));
        } else {
            cache.drop(cursor.selection());
        }
    }

    private void open(String directory) throws IOException {
        String wanted = prefix.key().startsWith(directory) ? prefix.key().substring(directory.length()) : "";
        if (wanted.contains("/")) {
            // The prefix names the only subdirectory that can match, so this directory need not be read.
            if (!wanted.startsWith("/")) {
                ahead.add(new Entry(directory + wanted.substring(0, wanted.indexOf('/')), null));
            }
            return;
        }
        String last = after.startsWith(directory) ? after.substring(directory.length()) : "";
        DirectoryCache.Selection selection = new DirectoryCache.Selection(bucketDirectory.resolve(directory), wanted);
        NavigableSet<String> names = last.isEmpty() ? cache.read(selection) : cache.cachedOrRead(selection);
        // A name at or before the marker can hold later keys only if it is a prefix of the marker.
        for (int end = 1; end <= last.length() && last.charAt(end - 1) != '/'; end++) {
            if (names.contains(last.substring(0, end))) {
                ahead.add(new Entry(directory + last.substring(0, end), null));
            }
        }
        advance(new Cursor(directory, selection, names.tailSet(last, false).iterator()));
    }

    private boolean isWanted(String key) {
        return key.startsWith(prefix.key()) && ORDER.compare(key, after) > 0;
    }

    private boolean mayHoldWanted(String directory) {
        return (directory.startsWith(prefix.key()) || prefix.key().startsWith(directory))
                && (ORDER.compare(directory, after) > 0 || after.startsWith(directory));
    }

    private static int compareCodePoints(String one, String other) {
        for (int i = 0; i < Math.min(one.length(), other.length()); i++) {
            if (one.charAt(i) != other.charAt(i)) {
                return Integer.compare(one.codePointAt(i), other.codePointAt(i));
            }
        }
        return Integer.compare(one.length(), other.length());
    }
}
