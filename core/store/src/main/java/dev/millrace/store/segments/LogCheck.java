package dev.millrace.store.segments;

import dev.millrace.base.disk.Disk;
import dev.millrace.base.disk.DiskFile;
import dev.millrace.base.disk.OpenFiles;
import dev.millrace.store.LogId;
import io.netty.buffer.UnpooledByteBufAllocator;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Set;
import java.util.UUID;

/**
 * Verifies every checksum of logs that no store has open, and changes nothing. It judges by the same evidence as {@link SegmentScanner}.
 */
public final class LogCheck implements AutoCloseable {
    private final Disk disk;
    private final OpenFiles files;
    private final Findings findings;
    private long records;
    private long bytes;

    /** Receives at most one finding for each file. */
    public interface Findings {
        /** Something that was acknowledged is not as it was written. */
        void damage(LogId log, Path file, String problem);

        /** Reports a problem that a server repairs by itself, without loss. */
        void note(LogId log, Path file, String problem);
    }

    public LogCheck(Disk disk, Findings findings) {
        this.disk = disk;
        this.files = new OpenFiles(disk, 1);
        this.findings = findings;
    }

    /** Returns the logs that it has found under the directory. */
    public Set<LogId> checkAll(Path root) throws IOException {
        Set<LogId> found = new HashSet<>();
        for (String name : disk.list(root).stream()
                .filter(SegmentLogs.LOG_NAME.asMatchPredicate())
                .sorted()
                .toList()) {
            LogId log = new LogId(UUID.fromString(name));
            found.add(log);
            check(new LogDirectory(disk, log, root.resolve(name)));
        }
        return found;
    }

    /** Returns how many records were intact. */
    public long records() {
        return records;
    }

    public long bytes() {
        return bytes;
    }

    @Override
    public void close() {
        files.close();
    }

    private void check(LogDirectory directory) throws IOException {
        LogDirectory.Contents contents = directory.contentsAmong(disk.list(directory.path()));
        List<Segment> segments = contents.segments();
        for (int index = 0; index < segments.size(); index++) {
            Segment segment = segments.get(index);
            boolean finished = index < segments.size() - 1 || contents.lastIsFinished();
            if (disk.attributes(segment.dataFile()).isEmpty()) {
                // With both of its files gone, the time in their names is not known.
                String name = segment.dataFile().getFileName().toString().replaceFirst("-\\d+", "-*");
                findings.damage(
                        directory.log(), directory.path().resolve(name), "segment " + segment.number() + " is missing");
            } else {
                checkData(directory.log(), segment, finished, finished ? indexedEnd(directory.log(), segment) : 0);
            }
        }
        if (Seals.load(directory).isEmpty()) {
            findings.note(directory.log(), Seals.fileIn(directory), "it fails its checksum, and will be ignored");
        }
    }

    private long indexedEnd(LogId log, Segment segment) throws IOException {
        try {
            return IndexFile.open(segment, files).verifiedEnd();
        } catch (IndexFile.UnusableException e) {
            findings.note(
                    log, segment.indexFile(), "it is missing or fails its checksum, and will be rebuilt from the data");
            return 0;
        }
    }

    private void checkData(LogId log, Segment segment, boolean finished, long indexedEnd) throws IOException {
        try (DiskFile file = disk.open(segment.dataFile(), Disk.Mode.READ);
                StoredBytes stored =
                        new StoredBytes(file, SegmentScanner.sizeOf(file), UnpooledByteBufAllocator.DEFAULT)) {
            bytes += stored.size();
            IntSummaryStatistics badOffsets = new IntSummaryStatistics();
            int end = walk(segment, stored, finished, badOffsets);
            boolean torn = !finished && end < stored.size() && !stored.hasBadBlockFrom(end);
            if (!torn && (end < stored.size() || indexedEnd > stored.size())) {
                badOffsets.accept(Math.min(end, stored.size()));
            }
            if (badOffsets.getCount() > 0) {
                findings.damage(
                        log,
                        segment.dataFile(),
                        "it fails its checksum, or is cut short, at offset " + badOffsets.getMin()
                                + (badOffsets.getCount() == 1
                                        ? ""
                                        : " and at " + (badOffsets.getCount() - 1) + " more"));
            } else if (torn) {
                findings.note(
                        log,
                        segment.dataFile(),
                        "it ends in an unfinished write at offset " + end + ", which will be dropped");
            }
        }
    }

    /** Returns the end of the last commit that counts as acknowledged. */
    private int walk(Segment segment, StoredBytes stored, boolean finished, IntSummaryStatistics badOffsets)
            throws IOException {
        int end = 0;
        for (CommitHeader commit;
                (commit = SegmentScanner.nextCommit(segment, end, stored)) != null;
                end = commit.end()) {
            if (commit.offset() > end) {
                badOffsets.accept(end);
            }
            if (!finished && commit.end() >= stored.size() && !SegmentScanner.isWhole(segment, commit, stored)) {
                return commit.offset();
            }
            for (CommitHeader.ShardChunk listed : commit.chunks()) {
                Chunk chunk = listed.chunk();
                if (chunk.isIntact(segment, stored.at(chunk.offset(), chunk.length()))) {
                    records += chunk.count();
                } else {
                    badOffsets.accept(chunk.offset());
                }
            }
        }
        return end;
    }
}
