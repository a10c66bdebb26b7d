package dev.millrace.lake.buckets;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.store.disk.Disk;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** Goes through the objects of a local bucket in S3's order, and opens only the directories that it comes to. */
public final class Listing {
    /** S3 orders keys by their UTF-8 bytes. */
    public static final Comparator<String> ORDER =
            Comparator.comparing(key -> key.getBytes(UTF_8), Arrays::compareUnsigned);

    private final Disk disk;
    private final HeaderFiles headers;
    private final Path bucketDirectory;
    private final ObjectId prefix;
    private final String after;

    // Entries not yet looked at, and directories, which end in a slash. "a-b" comes between "a" and "a/".
    private final Queue<String> ahead = new PriorityQueue<>(ORDER);

    Listing(Disk disk, HeaderFiles headers, Path bucketDirectory, ObjectId prefix, String after) throws IOException {
        this.disk = disk;
        this.headers = headers;
        this.bucketDirectory = bucketDirectory;
        this.prefix = prefix;
        this.after = after;
        open("");
    }

    /** Returns null at the end. */
    public @Nullable StoredObject next() throws IOException {
        for (String key; (key = ahead.poll()) != null; ) {
            if (key.endsWith("/")) {
                open(key);
                continue;
            }
            Disk.Attributes entry =
                    disk.attributes(bucketDirectory.resolve(key)).orElse(null);
            if (entry != null && entry.directory() && mayHoldWanted(key + "/")) {
                ahead.add(key + "/");
            } else if (entry != null && !entry.directory() && isWanted(key)) {
                return headers.describe(new ObjectId(prefix.bucket(), key), entry);
            }
        }
        return null;
    }

    /** Passes over the keys that start like the last one returned. */
    public void skipAllUnder(String start) {
        while (!ahead.isEmpty() && ahead.element().startsWith(start)) {
            ahead.remove();
        }
    }

    private void open(String directory) throws IOException {
        try {
            disk.list(bucketDirectory.resolve(directory)).stream()
                    .map(name -> directory + name)
                    .filter(key -> (isWanted(key) || mayHoldWanted(key + "/"))
                            && LocalNames.objectionToKey(key).isEmpty())
                    .forEach(ahead::add);
        } catch (NoSuchFileException emptiedMeanwhile) {
            // Then it holds nothing.
        }
    }

    private boolean isWanted(String key) {
        return key.startsWith(prefix.key()) && ORDER.compare(key, after) > 0;
    }

    private boolean mayHoldWanted(String directory) {
        return (directory.startsWith(prefix.key()) || prefix.key().startsWith(directory))
                && (ORDER.compare(directory, after) > 0 || after.startsWith(directory));
    }
}
