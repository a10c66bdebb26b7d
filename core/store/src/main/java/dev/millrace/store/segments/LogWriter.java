package dev.millrace.store.segments;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes every change to one log's files, and publishes what readers may see. Used by one thread at a time.
 *
 * <p>Invariants, which hold across a crash at any step:
 *
 * <ul>
 *   <li>A segment is created only after the index of the one before it is durable.
 *   <li>Segments are deleted oldest first, and the last one never is: it carries the numbering.
 * </ul>
 */
final class LogWriter {
    private static final Logger LOG = LoggerFactory.getLogger(LogWriter.class);

    private final SharedResources shared;
    private final LogDirectory directory;

    private volatile LogView view;

    // Set by a reader that has caught up, and cleared with each new segment.
    private volatile boolean hasTailReader;

    private @Nullable Tail tail;

    // A segment whose creation failed. It is tried again under the same name, so that no number has two files.
    private @Nullable Segment planned;

    private long lastMillis;
    private long emptiedNumber;

    /** Recovers the log, reading only its last segment and writing nothing, so that it works on a full disk. */
    LogWriter(SharedResources shared, LogDirectory directory) throws IOException {
        this.shared = shared;
        this.directory = directory;
        LogDirectory.Contents contents = directory.read();
        List<Segment> segments = contents.segments();
        long end = 0;
        if (!segments.isEmpty()) {
            Segment last = segments.get(segments.size() - 1);
            if (!contents.lastIsFinished()) {
                tail = Tail.readOnly(
                        shared,
                        last,
                        shared.scanner().scanUnfinished(last, shared.clock().millis()));
            }
            // No commit goes into a recovered segment. The end moves past it, because a trim may have left no record of
            // how far it reached.
            end = last.endPosition();
            lastMillis = shared.indexes().query(last, SegmentIndex::lastMillis);
        }
        view = new LogView(segments, end, Seals.read(directory));
    }

    /** Returns what readers may see. Thread-safe. */
    LogView view() {
        return view;
    }

    /** Notes that a reader has caught up, so that new commits are worth caching. Thread-safe. */
    void noteTailReader() {
        hasTailReader = true;
    }

    /** Makes the appends durable and visible, and returns their arrival time. */
    long commit(List<Append> appends, IntConsumer onNewRecords) throws IOException {
        long millis = Math.max(lastMillis, shared.clock().millis());
        Commit commit = new Commit(appends, view.sealedShards());
        if (!commit.isEmpty()) {
            lastMillis = millis;
            Tail target = tailFor(millis);
            CommitHeader header = target.write(commit, millis, hasTailReader);
            view = new LogView(view.segments(), target.segment().position(header.end()), view.sealedShards());
            header.chunks().forEach(listed -> onNewRecords.accept(listed.shard()));
        }
        return millis;
    }

    private Tail tailFor(long millis) throws IOException {
        while (tail == null || !tail.takesCommitAt(millis)) {
            finishTail();
            List<Segment> segments = new ArrayList<>(view.segments());
            long number =
                    segments.isEmpty() ? 1 : segments.get(segments.size() - 1).number() + 1;
            Segment segment = planned != null ? planned : new Segment(directory, number, millis);
            planned = segment;
            shared.disk().createFile(segment.dataFile());
            directory.sync();
            planned = null;
            tail = Tail.ofNewFile(shared, segment);
            hasTailReader = false;
            segments.add(segment);
            view = new LogView(segments, view.end(), view.sealedShards());
        }
        return tail;
    }

    void finishTail() throws IOException {
        if (tail != null) {
            tail.finish();
            tail = null;
        }
    }

    /** Finishes a tail that will take no more commits, which frees its memory and settles where it ends. */
    private void finishSpentTail() throws IOException {
        if (tail != null && !tail.takesCommitAt(shared.clock().millis())) {
            finishTail();
        }
    }

    void seal(Set<Integer> shards) throws IOException {
        // A failed commit must not come back after a crash, past the end that readers were told of.
        finishSpentTail();
        Seals sealed = view.sealedShards().with(shards);
        sealed.write(directory);
        view = new LogView(view.segments(), view.end(), sealed);
    }

    /** Deletes the oldest segment if it has expired, and returns whether to call again. Needs no free space. */
    boolean trimOne(long beforeMillis) throws IOException {
        if (!view.segments().isEmpty() && isExpired(view.segments().get(0), beforeMillis)) {
            if (view.segments().size() > 1) {
                deleteOldestSegment();
                return true;
            }
            emptyLastSegment();
        }
        try {
            finishSpentTail();
        } catch (IOException e) {
            // The trim itself is done, and the next change to the log tries this again.
            LOG.debug("Cannot finish the last segment in {}", directory.path(), e);
        }
        return false;
    }

    private boolean isExpired(Segment segment, long beforeMillis) throws IOException {
        return segment.startMillis() < beforeMillis
                && (segment.isTrimmed() || shared.indexes().query(segment, SegmentIndex::lastMillis) < beforeMillis);
    }

    private void deleteOldestSegment() throws IOException {
        Segment oldest = view.segments().get(0);
        deleteIndex(oldest);
        shared.disk().delete(oldest.dataFile());
        shared.files().forget(oldest.dataFile());
        directory.sync();
        List<Segment> rest =
                List.copyOf(view.segments().subList(1, view.segments().size()));
        view = new LogView(rest, view.end(), view.sealedShards());
    }

    private void emptyLastSegment() throws IOException {
        Segment last = view.segments().get(0);
        if (last.number() == emptiedNumber) {
            return;
        }
        deleteIndex(last);
        shared.disk().createFile(last.dataFile());
        dropTail();
        // If the truncation fails, this tail repeats it before another segment is created.
        tail = Tail.readOnly(shared, last, new MemoryIndex(lastMillis));
        tail.cut();
        emptiedNumber = last.number();
    }

    private void deleteIndex(Segment segment) throws IOException {
        segment.markTrimmed();
        shared.disk().delete(segment.indexFile());
        shared.indexes().forget(segment);
        // The index must be gone for good before the data goes: an index without its data means damage.
        directory.sync();
    }

    /** Stops readers and lets go of memory, before the directory is deleted. */
    void abandon() {
        dropTail();
        for (Segment segment : view.segments()) {
            segment.markTrimmed();
            shared.indexes().forget(segment);
        }
    }

    private void dropTail() {
        if (tail != null) {
            tail.release();
            tail = null;
        }
    }
}
