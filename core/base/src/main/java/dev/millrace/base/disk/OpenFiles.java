package dev.millrace.base.disk;

import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A bounded cache of open files, so that their number does not grow with the streams or segments.
 *
 * <p>A file in use is never closed, so the bound can be passed by the number of threads at work.
 */
public final class OpenFiles implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(OpenFiles.class);

    private final Disk disk;
    private final int capacity;
    private final Map<Key, Lease> leastRecentFirst = new LinkedHashMap<>(16, 0.75f, true);

    private record Key(Path path, Disk.Mode mode) {}

    public OpenFiles(Disk disk, int capacity) {
        this.disk = disk;
        this.capacity = capacity;
    }

    // Opening under the lock means that a file is never cached after forget() has dealt with its deletion.
    public synchronized Lease lease(Path path, Disk.Mode mode) throws IOException {
        Key key = new Key(path, mode);
        Lease lease = leastRecentFirst.get(key);
        if (lease == null || !lease.file.isOpen()) {
            evict(key);
            if (leastRecentFirst.size() == capacity) {
                evict(leastRecentFirst.keySet().iterator().next());
            }
            lease = new Lease(disk.open(path, mode));
            leastRecentFirst.put(key, lease);
        }
        lease.holders++;
        return lease;
    }

    /** Call after deleting or replacing a file: its space is not freed while it stays open. */
    public synchronized void forget(Path path) {
        for (Disk.Mode mode : Disk.Mode.values()) {
            evict(new Key(path, mode));
        }
    }

    private void evict(Key key) {
        Lease lease = leastRecentFirst.remove(key);
        if (lease != null) {
            lease.close();
        }
    }

    @Override
    public synchronized void close() {
        List.copyOf(leastRecentFirst.keySet()).forEach(this::evict);
    }

    /** Keeps a file open until closed. */
    public final class Lease implements AutoCloseable {
        private final DiskFile file;

        // The cache is one holder. Guarded by the cache's lock.
        private int holders = 1;

        private Lease(DiskFile file) {
            this.file = file;
        }

        public DiskFile file() {
            return file;
        }

        @Override
        public void close() {
            synchronized (OpenFiles.this) {
                if (--holders > 0) {
                    return;
                }
            }
            try {
                file.close();
            } catch (IOException e) {
                // Nothing is lost: the data was synced before the lease ended.
                LOG.warn("Cannot close a file", e);
            }
        }
    }
}
