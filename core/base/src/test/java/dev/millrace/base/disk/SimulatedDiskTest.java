package dev.millrace.base.disk;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.millrace.base.disk.Disk.Mode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The crash tests are only as good as the disk is unkind. */
class SimulatedDiskTest {
    private static final Path DIRECTORY = Path.of("/disk");
    private static final Path FILE = DIRECTORY.resolve("file");
    private static final String OLD = "o".repeat(FileInode.SECTOR_BYTES);
    private static final String NEW = "n".repeat(FileInode.SECTOR_BYTES);

    private interface Experiment<T> {
        T run(SimulatedDisk disk) throws IOException;
    }

    @Test
    void powerLossKeepsDropsOrGarblesAnUnsyncedSectorAndSparesItsNeighbour() throws IOException {
        Set<String> outcomes = outcomesOf(disk -> {
            write(disk, NEW, 0);
            cutPower(disk);
            String content = read(disk, Mode.READ);
            assertThat(content).endsWith(OLD);
            return content.startsWith(NEW) ? "kept" : content.startsWith(OLD) ? "dropped" : "garbled";
        });

        assertThat(outcomes).containsExactlyInAnyOrder("kept", "dropped", "garbled");
    }

    @Test
    void powerLossMayUndoAnUnsyncedTruncation() throws IOException {
        Set<String> outcomes = outcomesOf(disk -> {
            disk.open(FILE, Mode.WRITE).truncate(0);
            cutPower(disk);
            return read(disk, Mode.READ);
        });

        assertThat(outcomes).containsExactlyInAnyOrder("", OLD + OLD);
    }

    @Test
    void powerLossKeepsOrLosesEachUnsyncedDirectoryChangeOnItsOwn() throws IOException {
        Set<Set<String>> outcomes = outcomesOf(disk -> {
            disk.createFile(DIRECTORY.resolve("created"));
            disk.rename(FILE, DIRECTORY.resolve("renamed"));
            cutPower(disk);
            return Set.copyOf(disk.list(DIRECTORY));
        });

        assertThat(outcomes)
                .containsExactlyInAnyOrder(
                        Set.of("file"), Set.of("renamed"), Set.of("file", "created"), Set.of("renamed", "created"));
    }

    @Test
    void killKeepsThePageCacheAndEndsOpenFiles() throws IOException {
        SimulatedDisk disk = diskWithFile(0);
        DiskFile opened = disk.open(FILE, Mode.WRITE);
        write(disk, NEW, 0);

        disk.kill();
        assertThatIOException().isThrownBy(() -> disk.delete(FILE));
        disk.restart();

        assertThatIOException().isThrownBy(opened::sync);
        assertThat(read(disk, Mode.READ)).isEqualTo(NEW + OLD);
    }

    @Test
    void afterAFailedSyncTheNextOneLiesAndOnlyADirectReadShowsIt() throws IOException {
        Set<Boolean> reachedDevice = outcomesOf(disk -> {
            write(disk, NEW, 0);
            disk.inject(Fault.IO_ERROR, Call.SYNC);
            DiskFile file = disk.open(FILE, Mode.WRITE);
            assertThatIOException().isThrownBy(file::sync);
            file.sync();
            assertThat(read(disk, Mode.READ)).isEqualTo(NEW + OLD);
            String onDevice = read(disk, Mode.DIRECT);
            cutPower(disk);
            assertThat(read(disk, Mode.READ)).isEqualTo(onDevice);
            return onDevice.startsWith(NEW);
        });

        assertThat(reachedDevice).containsExactlyInAnyOrder(true, false);
    }

    @Test
    void aFaultStrikesOnlyTheCallItWasPlannedForAndMayLeaveAPartOfAWrite() throws IOException {
        Set<Boolean> whole = outcomesOf(disk -> {
            disk.inject(Fault.IO_ERROR, 2);
            disk.syncDirectory(DIRECTORY);
            assertThatIOException().isThrownBy(() -> write(disk, NEW, 0));
            disk.syncDirectory(DIRECTORY);
            return read(disk, Mode.READ).startsWith(NEW);
        });

        assertThat(whole).containsExactlyInAnyOrder(true, false);
    }

    @Test
    void aDeletedFileHoldsItsSpaceUntilItIsClosed() throws IOException {
        SimulatedDisk disk = diskWithFile(0);
        disk.setCapacity(disk.usedBytes());
        DiskFile deleted = disk.open(FILE, Mode.READ);
        disk.delete(FILE);
        disk.createFile(FILE);

        assertThatIOException().isThrownBy(() -> write(disk, NEW, 0)).withMessage("No space left on device");
        deleted.close();
        write(disk, NEW, 0);

        assertThat(read(disk, Mode.READ)).isEqualTo(NEW);
    }

    @Test
    void directTransfersMustBeAlignedInOffsetLengthAndAddress() throws IOException {
        DiskFile file = diskWithFile(0).open(FILE, Mode.DIRECT);
        ByteBuffer memory = ByteBuffer.allocateDirect(3 * Disk.BLOCK_BYTES).alignedSlice(Disk.BLOCK_BYTES);

        assertThatIllegalArgumentException().isThrownBy(() -> file.write(memory.slice(0, Disk.BLOCK_BYTES), 512));
        assertThatIllegalArgumentException().isThrownBy(() -> file.write(memory.slice(0, 512), 0));
        assertThatIllegalArgumentException().isThrownBy(() -> file.read(memory.slice(8, Disk.BLOCK_BYTES), 0));
    }

    @Test
    void replacingAFileLeavesTheOldContentOrTheNewWhereverPowerFails() throws IOException {
        Set<String> outcomes = new HashSet<>();
        int calls = diskWithFile(0).calls().size();
        for (int call = 1; call <= calls; call++) {
            int struck = call;
            outcomes.addAll(outcomesOf(disk -> {
                disk.inject(Fault.POWER_LOSS, struck);
                assertThatIOException().isThrownBy(() -> disk.replace(FILE, ISO_8859_1.encode(NEW)));
                disk.restart();
                return read(disk, Mode.READ);
            }));
        }

        assertThat(outcomes).containsExactlyInAnyOrder(OLD + OLD, NEW);
    }

    private static <T> Set<T> outcomesOf(Experiment<T> experiment) throws IOException {
        Set<T> outcomes = new HashSet<>();
        for (int seed = 0; seed < 50; seed++) {
            outcomes.add(experiment.run(diskWithFile(seed)));
        }
        return outcomes;
    }

    private static SimulatedDisk diskWithFile(long seed) throws IOException {
        SimulatedDisk disk = new SimulatedDisk(seed, DIRECTORY);
        disk.replace(FILE, ISO_8859_1.encode(OLD + OLD));
        return disk;
    }

    private static void cutPower(SimulatedDisk disk) {
        disk.losePower();
        disk.restart();
    }

    private static void write(Disk disk, String content, int offset) throws IOException {
        try (DiskFile file = disk.open(FILE, Mode.WRITE)) {
            file.write(ISO_8859_1.encode(content), offset);
        }
    }

    private static String read(Disk disk, Mode mode) throws IOException {
        ByteBuffer content = ByteBuffer.allocateDirect(2 * Disk.BLOCK_BYTES).alignedSlice(Disk.BLOCK_BYTES);
        try (DiskFile file = disk.open(FILE, mode)) {
            file.read(content, 0);
        }
        return ISO_8859_1.decode(content.flip()).toString();
    }
}
