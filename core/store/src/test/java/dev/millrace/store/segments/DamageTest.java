package dev.millrace.store.segments;

import static dev.millrace.store.StoredRecord.entry;
import static dev.millrace.store.segments.CommitHeader.SECTOR_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.base.disk.Disk;
import dev.millrace.base.disk.DiskFile;
import dev.millrace.store.DamagedDataException;
import dev.millrace.store.LogId;
import dev.millrace.store.Page;
import dev.millrace.store.ReadResult;
import dev.millrace.store.StoredRecord;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Harms a log of three segments, of which the last is unfinished. Each has three commits of one sector, with a record
 * for shard 0 and one for shard 1. What a reader meets is written as the number of each commit and the message of each
 * error.
 */
class DamageTest {
    private static final LogId LOG = Rig.log(1);
    private static final int FINISHED = 1;
    private static final int UNFINISHED = 2;

    private static final int HEADER_BYTES = CommitHeader.bytesFor(2);
    private static final int CHUNK_BYTES = Chunk.HEADER_BYTES + Chunk.RECORD_HEADER_BYTES + "key0".length();
    private static final int MIDDLE_COMMIT = SECTOR_BYTES;
    private static final int LAST_COMMIT = 2 * SECTOR_BYTES;

    private final Rig rig = new Rig(0, SegmentSettings.defaults());
    private List<Path> dataFiles;
    private List<Path> indexFiles;

    @BeforeEach
    void writeThenKill() throws IOException {
        rig.logs().create(LOG, 2);
        for (int commit = 0; commit < 9; commit++) {
            rig.clock.advance(Duration.ofHours(commit % 3 == 0 ? 2 : 0));
            rig.append(LOG, entry(0, Integer.toString(commit)), entry(1, Integer.toString(commit)));
        }
        rig.kill();
        dataFiles = rig.files(LOG, ".data");
        indexFiles = rig.files(LOG, ".index");
    }

    @AfterEach
    void stop() {
        rig.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {FINISHED, UNFINISHED})
    void anyFlippedByteOfAChunkIsReportedAndCostsOnlyThatChunk(int segment) throws IOException {
        int chunk = MIDDLE_COMMIT + HEADER_BYTES;

        forEachFlip(dataFiles.get(segment), chunk, CHUNK_BYTES, () -> {
            assertThat(readThrough(0)).isEqualTo(withDamage(segment, chunk, 3 * segment + 1));
            assertThat(readThrough(1)).isEqualTo(everything());
        });
    }

    @Test
    void aFlippedCommitHeaderCostsNothingWhileTheIndexStands() throws IOException {
        forEachFlip(dataFiles.get(FINISHED), MIDDLE_COMMIT, HEADER_BYTES, this::assertAllReadable);
    }

    @Test
    void aFlippedCommitHeaderInAnUnfinishedSegmentIsReportedToEveryShard() throws IOException {
        forEachFlip(dataFiles.get(UNFINISHED), MIDDLE_COMMIT, HEADER_BYTES, () -> {
            assertThat(readThrough(0)).isEqualTo(readThrough(1)).isEqualTo(withDamage(UNFINISHED, MIDDLE_COMMIT, 7));
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2})
    void withoutTheIndexAFlippedHeaderOfAnyFinishedCommitIsReported(int commit) throws IOException {
        rig.disk.delete(indexFiles.get(FINISHED));

        forEachFlip(dataFiles.get(FINISHED), commit * SECTOR_BYTES, HEADER_BYTES, () -> {
            assertThat(readThrough(0)).isEqualTo(withDamage(FINISHED, commit * SECTOR_BYTES, 3 + commit));
        });
    }

    @Test
    void damageStaysReportedOnceItsSegmentIsFinishedAndTheLogGoesOn() throws IOException {
        rig.disk.flipByte(dataFiles.get(UNFINISHED), MIDDLE_COMMIT);

        rig.append(LOG, entry(0, "later"));
        rig.stop();

        List<String> expected = withDamage(UNFINISHED, MIDDLE_COMMIT, 7);
        expected.add("later");
        assertThat(readThrough(0)).isEqualTo(expected);
    }

    @Test
    void rotInTheVeryLastCommitAfterACrashPassesForATornWrite() throws IOException {
        forEachFlip(dataFiles.get(UNFINISHED), LAST_COMMIT, HEADER_BYTES + 2 * CHUNK_BYTES, () -> {
            assertThat(readThrough(0)).isEqualTo(everything().subList(0, 8));
        });
    }

    @Test
    void rotInTheVeryLastCommitAfterACleanStopIsReported() throws IOException {
        assertAllReadable();
        rig.stop();

        rig.disk.flipByte(dataFiles.get(UNFINISHED), LAST_COMMIT + HEADER_BYTES);

        assertThat(readThrough(0)).isEqualTo(withDamage(UNFINISHED, LAST_COMMIT + HEADER_BYTES, 8));
    }

    @Test
    void aCommitCopiedToAnotherPlaceIsNotServed() throws IOException {
        try (DiskFile file = rig.disk.open(dataFiles.get(FINISHED), Disk.Mode.WRITE)) {
            file.write(contentOf(dataFiles.get(0)).slice(MIDDLE_COMMIT, SECTOR_BYTES), MIDDLE_COMMIT);
        }

        assertThat(readThrough(0)).isEqualTo(withDamage(FINISHED, MIDDLE_COMMIT + HEADER_BYTES, 4));
    }

    @Test
    void anIndexWithAnyFlippedByteIsRebuilt() throws IOException {
        Path index = indexFiles.get(FINISHED);
        ByteBuffer original = contentOf(index);

        for (int offset = 0; offset < original.limit(); offset++) {
            rig.disk.flipByte(index, offset);
            assertAllReadable();
            rig.kill();
            assertThat(contentOf(index)).as("after a flip at %d", offset).isEqualTo(original);
        }
    }

    @Test
    void aMissingIndexIsRebuilt() throws IOException {
        ByteBuffer original = contentOf(indexFiles.get(FINISHED));
        rig.disk.delete(indexFiles.get(FINISHED));

        assertAllReadable();

        assertThat(contentOf(indexFiles.get(FINISHED))).isEqualTo(original);
    }

    @Test
    void aShortenedDataFileIsReported() throws IOException {
        try (DiskFile file = rig.disk.open(dataFiles.get(FINISHED), Disk.Mode.WRITE)) {
            file.truncate(LAST_COMMIT);
        }

        assertThat(readThrough(0)).isEqualTo(withDamage(FINISHED, LAST_COMMIT + HEADER_BYTES, 5));
    }

    @Test
    void aMissingDataFileIsReportedChunkByChunk() throws IOException {
        rig.disk.delete(dataFiles.get(FINISHED));

        List<String> expected = everything();
        for (int commit = 0; commit < 3; commit++) {
            expected.set(3 + commit, report(FINISHED, commit * SECTOR_BYTES + HEADER_BYTES));
        }
        assertThat(readThrough(0)).isEqualTo(expected);
    }

    @Test
    void aSegmentThatVanishedWholeIsReportedByItsNumber() throws IOException {
        rig.disk.delete(dataFiles.get(FINISHED));
        rig.disk.delete(indexFiles.get(FINISHED));

        List<String> met = readThrough(0);

        assertThat(met.remove(3)).matches("Stored data is damaged in .*/0000000002-\\d+\\.data at offset 0");
        assertThat(met).containsExactly("0", "1", "2", "6", "7", "8");
    }

    @Test
    void damageGoesWhenItsRecordsExpire() throws IOException {
        rig.disk.delete(dataFiles.get(0));
        rig.disk.delete(indexFiles.get(FINISHED));
        rig.disk.flipByte(dataFiles.get(FINISHED), LAST_COMMIT);

        rig.logs().trim(LOG, rig.clock.millis());

        assertThat(readThrough(0)).containsExactly("6", "7", "8");
    }

    @Test
    void aBadSectorCostsOnlyItsRecordsAndOneInAnIndexCostsNothing() throws IOException {
        rig.disk.spoilSector(indexFiles.get(0), 0);
        rig.disk.spoilSector(dataFiles.get(FINISHED), MIDDLE_COMMIT);

        assertThat(readThrough(0)).isEqualTo(withDamage(FINISHED, MIDDLE_COMMIT + HEADER_BYTES, 4));
    }

    @Test
    void aBadSectorAtTheEndOfTheLogIsReportedAndNeverCutAsTorn() throws IOException {
        rig.disk.spoilSector(dataFiles.get(UNFINISHED), LAST_COMMIT);

        List<StoredRecord> later = rig.append(LOG, entry(0, "later"));
        rig.stop();

        assertThat(readThrough(0)).containsExactly("0", "1", "2", "3", "4", "5", report(UNFINISHED, 0), "later");
        assertThat(later.get(0).arrivalMillis()).isEqualTo(rig.clock.millis());
        assertThat(rig.disk.usedBytes()).isGreaterThan(10 * SECTOR_BYTES);
    }

    /** The fields are the commit's length, and the shard, the length and the record count of its first chunk. */
    @ParameterizedTest
    @CsvSource({"12, 0", "12, -512", "12, 2147483136", "28, -1", "32, -1", "32, 2000000000", "36, 0", "36, 1000"})
    void anImpossibleCommitHeaderIsDamageEvenWithTheRightChecksum(int field, int value) throws IOException {
        Path file = dataFiles.get(UNFINISHED);
        ByteBuffer content = contentOf(file).putInt(MIDDLE_COMMIT + field, value);

        renewChecksum(file, content, MIDDLE_COMMIT, MIDDLE_COMMIT + 4, MIDDLE_COMMIT + 8, HEADER_BYTES - 8);

        assertThat(readThrough(1)).isEqualTo(withDamage(UNFINISHED, MIDDLE_COMMIT, 7));
    }

    @ParameterizedTest
    @ValueSource(ints = {-1, 0, 2})
    void aRecordThatDoesNotFillItsChunkIsDamageEvenWithTheRightChecksum(int dataLength) throws IOException {
        Path file = dataFiles.get(FINISHED);
        int chunk = MIDDLE_COMMIT + HEADER_BYTES;
        ByteBuffer content = contentOf(file).putInt(chunk + Chunk.HEADER_BYTES + 2, dataLength);

        renewChecksum(file, content, chunk, chunk, chunk + 4, CHUNK_BYTES - 4);

        assertThat(readThrough(0)).isEqualTo(withDamage(FINISHED, chunk, 4));
    }

    /** The fields are the offset, the entry count and the end of the first of the index's two pages. */
    @ParameterizedTest
    @CsvSource({"24, -1", "28, -1", "36, 2000"})
    void anImpossibleIndexIsRebuiltEvenWithTheRightChecksum(int field, int value) throws IOException {
        Path file = indexFiles.get(FINISHED);

        renewChecksum(file, contentOf(file).putInt(field, value), 0, 4, 8, 68);

        assertAllReadable();
    }

    @Test
    void damagedSealsCostNoRecord() throws IOException {
        rig.logs().seal(LOG, Set.of(0));
        rig.stop();

        forEachFlip(rig.files(LOG, "sealed").get(0), 0, 9, this::assertAllReadable);
    }

    private void forEachFlip(Path file, int start, int length, Runnable check) throws IOException {
        for (int offset = start; offset < start + length; offset++) {
            rig.disk.flipByte(file, offset);
            check.run();
            rig.kill();
            rig.disk.flipByte(file, offset);
        }
    }

    /** Stores the content, with the checksum that a range has if it belongs at {@code place} in the segment. */
    private void renewChecksum(Path file, ByteBuffer content, int place, int checksumAt, int start, int length)
            throws IOException {
        CRC32C checksum = Segment.ofFile(
                        new LogDirectory(rig.disk, LOG, file.getParent()),
                        file.getFileName().toString())
                .orElseThrow()
                .checksumAt(place);
        checksum.update(content.slice(start, length));
        rig.disk.replace(file, content.putInt(checksumAt, (int) checksum.getValue()));
    }

    private void assertAllReadable() {
        assertThat(readThrough(0)).isEqualTo(readThrough(1)).isEqualTo(everything());
    }

    private List<String> readThrough(int shard) {
        List<String> met = new ArrayList<>();
        for (long position = 0; ; ) {
            try {
                Page page = Page.read(rig.logs(), LOG, shard, position, 0, Integer.MAX_VALUE);
                page.records().stream().map(StoredRecord::data).forEach(met::add);
                if (page.stop() != ReadResult.Stop.MORE) {
                    return met;
                }
                position = page.next();
            } catch (DamagedDataException e) {
                met.add(e.getMessage());
                position = e.resumePosition();
            }
        }
    }

    private static List<String> everything() {
        return new ArrayList<>(List.of("0", "1", "2", "3", "4", "5", "6", "7", "8"));
    }

    private List<String> withDamage(int segment, int offset, int lostCommit) {
        List<String> expected = everything();
        expected.set(lostCommit, report(segment, offset));
        return expected;
    }

    private String report(int segment, int offset) {
        return "Stored data is damaged in " + dataFiles.get(segment) + " at offset " + offset;
    }

    private ByteBuffer contentOf(Path path) throws IOException {
        try (DiskFile file = rig.disk.open(path, Disk.Mode.READ)) {
            ByteBuffer content = ByteBuffer.allocate((int) file.size());
            file.read(content, 0);
            return content.flip();
        }
    }
}
