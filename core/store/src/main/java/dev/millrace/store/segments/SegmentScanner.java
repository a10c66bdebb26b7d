package dev.millrace.store.segments;

import dev.millrace.base.disk.Disk;
import dev.millrace.base.disk.DiskFile;
import io.netty.buffer.ByteBufAllocator;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Rebuilds an index from a data file, and tells a torn tail from damage.
 *
 * <p>The evidence is that a commit is written only after the one before it was synced. So anything that a later commit
 * follows was acknowledged, and only the very last commit of an unfinished segment can be torn. Chunks of other commits
 * are not verified here: a reader does that each time.
 */
final class SegmentScanner {
    private static final Logger LOG = LoggerFactory.getLogger(SegmentScanner.class);

    private final Disk disk;
    private final ByteBufAllocator allocator;

    SegmentScanner(Disk disk, ByteBufAllocator allocator) {
        this.disk = disk;
        this.allocator = allocator;
    }

    /** Scans the segment that was being written when the process ended. A torn tail is left out of the index. */
    MemoryIndex scanUnfinished(Segment segment, long nowMillis) throws IOException {
        try (DiskFile file = disk.open(segment.dataFile(), Disk.Mode.DIRECT);
                StoredBytes bytes = new StoredBytes(file, sizeOf(file), allocator)) {
            // Readers must see only what is durable. Had an earlier fsync failed, this one would prove nothing,
            // which is why the scan then reads from the device.
            file.sync();
            MemoryIndex index = scan(segment, bytes, true);
            if (index.end() < bytes.size() && bytes.hasBadBlockFrom(index.end())) {
                // A block that cannot be read is not evidence of a torn write, so it counts as damage.
                LOG.error("Stored data is damaged in {} at offset {}", segment.dataFile(), index.end());
                long latestMillis = Math.min(nowMillis, segment.startMillis() + Segment.MAX_AGE_MILLIS);
                index.addUnreadable(bytes.size(), Math.max(index.lastMillis(), latestMillis));
            } else if (index.end() < bytes.size()) {
                LOG.info("Dropping an unfinished write in {} at offset {}", segment.dataFile(), index.end());
            }
            return index;
        }
    }

    /** Scans a segment that was finished. All of its bytes were acknowledged, so whatever is unreadable is damage. */
    MemoryIndex scanFinished(Segment segment) throws IOException {
        long latestMillis = segment.startMillis() + Segment.MAX_AGE_MILLIS;
        try (DiskFile file = disk.open(segment.dataFile(), Disk.Mode.DIRECT);
                StoredBytes bytes = new StoredBytes(file, sizeOf(file), allocator)) {
            MemoryIndex index = scan(segment, bytes, false);
            if (index.end() < bytes.size()) {
                index.addUnreadable(bytes.size(), latestMillis);
            }
            return index;
        } catch (NoSuchFileException e) {
            MemoryIndex index = new MemoryIndex(segment);
            index.addUnreadable(Segment.MAX_OFFSET, latestMillis);
            return index;
        }
    }

    private static MemoryIndex scan(Segment segment, StoredBytes bytes, boolean mayBeTorn) throws IOException {
        MemoryIndex index = new MemoryIndex(segment);
        CommitHeader commit = nextCommit(segment, 0, bytes);
        for (; commit != null; commit = nextCommit(segment, commit.end(), bytes)) {
            if (commit.offset() > index.end()) {
                LOG.error("Stored data is damaged in {} at offset {}", segment.dataFile(), index.end());
                index.addUnreadable(commit.offset(), commit.millis());
            }
            if (mayBeTorn && commit.end() >= bytes.size() && !isWhole(segment, commit, bytes)) {
                break;
            }
            index.add(commit);
        }
        return index;
    }

    /** Returns the first intact header at or after an offset, or null. */
    static @Nullable CommitHeader nextCommit(Segment segment, int from, StoredBytes bytes) throws IOException {
        for (int offset = from; offset < bytes.size(); offset += CommitHeader.SECTOR_BYTES) {
            Optional<CommitHeader> commit = CommitHeader.read(segment, offset, bytes);
            if (commit.isPresent()) {
                return commit.get();
            }
        }
        return null;
    }

    static boolean isWhole(Segment segment, CommitHeader commit, StoredBytes bytes) throws IOException {
        for (CommitHeader.ShardChunk listed : commit.chunks()) {
            Chunk chunk = listed.chunk();
            if (!chunk.isIntact(segment, bytes.at(chunk.offset(), chunk.length()))) {
                return false;
            }
        }
        return true;
    }

    static int sizeOf(DiskFile file) throws IOException {
        return (int) Math.min(file.size(), Segment.MAX_OFFSET);
    }
}
