package dev.millrace.store.segments;

import dev.millrace.base.disk.AlignedBuffer;
import dev.millrace.base.disk.Disk;
import dev.millrace.base.disk.DiskFile;
import dev.millrace.base.disk.OpenFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The last segment of a log while it has no index file. Used by one thread at a time. */
final class Tail {
    private static final Logger LOG = LoggerFactory.getLogger(Tail.class);

    private final SharedResources shared;
    private final Segment segment;
    private final MemoryIndex index;

    // Only a file that this process created, and that has never failed, takes commits.
    private boolean writable;

    private Tail(SharedResources shared, Segment segment, MemoryIndex index, boolean writable) {
        this.shared = shared;
        this.segment = segment;
        this.index = index;
        this.writable = writable;
        segment.useMemoryIndex(index);
        shared.indexBudget().open(index);
    }

    static Tail ofNewFile(SharedResources shared, Segment segment) {
        return new Tail(shared, segment, new MemoryIndex(segment), true);
    }

    static Tail readOnly(SharedResources shared, Segment segment, MemoryIndex index) {
        return new Tail(shared, segment, index, false);
    }

    Segment segment() {
        return segment;
    }

    boolean takesCommitAt(long millis) {
        return writable
                && !segment.isTrimmed()
                && index.end() < shared.settings().segmentBytes()
                && millis - segment.startMillis() < Segment.MAX_AGE_MILLIS
                && !shared.indexBudget().isOverdrawnBy(index);
    }

    /**
     * Writes, syncs and indexes a commit. After a failure the tail takes no more commits, unless its file is still as
     * it was created.
     */
    CommitHeader write(Commit commit, long millis, boolean cacheForReaders) throws IOException {
        CommitHeader header = commit.layOut(index.end(), millis);
        boolean direct = Commit.suitsDirectIo(header);
        try (AlignedBuffer buffer = new AlignedBuffer(shared.allocator(), header.length());
                OpenFiles.Lease lease = lease(direct ? Disk.Mode.DIRECT : Disk.Mode.WRITE)) {
            commit.encode(segment, header, buffer.bytes());
            writable = false;
            writeAndSync(lease.file(), buffer.bytes(), header.offset());
            if (direct && cacheForReaders) {
                shared.tailCache().add(segment, header.offset(), buffer);
            }
        }
        index.add(header);
        shared.indexBudget().grow(header.chunks().size());
        writable = true;
        return header;
    }

    private void writeAndSync(DiskFile file, ByteBuffer bytes, int offset) throws IOException {
        boolean written = false;
        try {
            file.write(bytes, offset);
            written = true;
            file.sync();
        } catch (IOException e) {
            // No retry: the kernel may have marked the pages clean, and a second fsync would then lie.
            // Cutting now gives a full disk its space back. Nothing depends on it: finish() cuts again.
            try {
                file.truncate(offset);
                if (!written && offset == 0) {
                    // No fsync has failed, and the file is as it was created. A full disk would otherwise gain a
                    // segment for each retry.
                    file.sync();
                    writable = true;
                }
            } catch (IOException alsoFailed) {
                LOG.debug("Cannot cut {}", segment.dataFile(), alsoFailed);
            }
            throw e;
        }
    }

    /** Cuts whatever follows the last commit and writes the index file. Safe to repeat after a failure. */
    void finish() throws IOException {
        // Without its index, a finished segment's bytes all count as acknowledged.
        cut();
        shared.indexes().store(segment, index);
        release();
    }

    /** Durably ends the file at the last commit. It syncs even if the size is right: an earlier cut may not have. */
    void cut() throws IOException {
        writable = false;
        try (OpenFiles.Lease lease = lease(Disk.Mode.WRITE)) {
            lease.file().truncate(index.end());
            lease.file().sync();
        }
    }

    /** Gives up the tail's share of memory, when its segment is finished or gone. */
    void release() {
        shared.indexBudget().close(index);
    }

    private OpenFiles.Lease lease(Disk.Mode mode) throws IOException {
        return shared.files().lease(segment.dataFile(), mode);
    }
}
