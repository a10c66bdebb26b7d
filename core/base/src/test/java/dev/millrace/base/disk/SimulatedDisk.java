package dev.millrace.base.disk;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A disk in memory that is as unkind as a real one may be. The same seed and the same calls give the same outcome. Any
 * thread may use it.
 *
 * <p>A power loss keeps, drops or garbles each unsynced 512-byte sector, keeps or loses each unsynced change of size,
 * and keeps or loses each unsynced creation, rename and deletion, all independently. A kill loses nothing.
 *
 * <p>A failed fsync acts as on Linux: the data may never reach the device, cached reads still show it, direct reads
 * show the device, and the next fsync succeeds.
 *
 * <p>After a crash every call fails, so that the code under test can be closed without effect. Then call {@link
 * #restart}, and open it again on the same disk.
 */
public final class SimulatedDisk implements Disk {
    private final Random random;
    private final FileTree tree = new FileTree();
    private final FaultPlan faults = new FaultPlan();
    private final Set<SimulatedFile> handles = new HashSet<>();
    private final Map<Path, Long> bytesRead = new HashMap<>();

    private long capacityBytes = Long.MAX_VALUE;
    private long directBytesWritten;
    private int mostOpenFiles;
    private boolean down;
    private boolean holdingSyncs;
    private int heldSyncs;

    private interface Effect {
        void apply() throws IOException;
    }

    /** Starts with these directories, and their parents, durably present. */
    public SimulatedDisk(long seed, Path... directories) {
        // The first numbers of Random are much alike for neighbouring seeds.
        random = new Random(new SplittableRandom(seed).nextLong());
        Stream.of(directories).forEach(tree::createDurableDirectories);
    }

    /** Returns a disk for the logs of an embedded store in this data directory. */
    public static SimulatedDisk forStore(long seed, Path dataDirectory) {
        return new SimulatedDisk(seed, dataDirectory.resolve("logs"));
    }

    /** Plans a fault for a mutating call to come: 1 is the next. Plans outlast a restart. */
    public synchronized void inject(Fault fault, int callsFromNow) {
        faults.add(fault, callsFromNow);
    }

    /** Plans a fault for the next call of a kind. */
    public synchronized void inject(Fault fault, Call next) {
        faults.add(fault, next);
    }

    public synchronized void cancelFaults() {
        faults.cancel();
    }

    public synchronized void kill() {
        down = true;
        handles.clear();
    }

    public synchronized void losePower() {
        kill();
        tree.losePower(random);
    }

    public synchronized boolean isDown() {
        return down;
    }

    /** Takes calls again after a crash. Files that were open before it stay unusable. */
    public synchronized void restart() {
        down = false;
    }

    /** Bounds the sum of the files' sizes, deleted ones included while they are open. Names take no space. */
    public synchronized void setCapacity(long bytes) {
        capacityBytes = bytes;
    }

    /** Inverts a byte on the device and in the cache. A second call restores it. */
    public synchronized void flipByte(Path file, int offset) throws IOException {
        tree.file(file).flipByte(offset);
    }

    /** Makes every read fail that touches the sector of a byte. */
    public synchronized void spoilSector(Path file, int offset) throws IOException {
        tree.file(file).spoilSector(offset);
    }

    /** Makes each fsync of a file wait for {@link #releaseSyncs}. */
    public synchronized void holdSyncs() {
        holdingSyncs = true;
    }

    public synchronized void releaseSyncs() {
        holdingSyncs = false;
        notifyAll();
    }

    /** Returns how many fsyncs are waiting. */
    public synchronized int heldSyncs() {
        return heldSyncs;
    }

    /** Returns the mutating calls so far, in order. */
    public synchronized List<Call> calls() {
        return faults.calls();
    }

    public int count(Call call) {
        return Collections.frequency(calls(), call);
    }

    /** Returns how many of the planned faults have happened. */
    public synchronized int faultsStruck() {
        return faults.struck();
    }

    /** Returns the bytes read so far from files whose path ends like this; the empty string gives all. */
    public synchronized long bytesRead(String pathSuffix) {
        return bytesRead.entrySet().stream()
                .filter(file -> file.getKey().toString().endsWith(pathSuffix))
                .mapToLong(Map.Entry::getValue)
                .sum();
    }

    public synchronized long directBytesWritten() {
        return directBytesWritten;
    }

    public synchronized long usedBytes() {
        return Stream.concat(tree.files(), handles.stream().map(SimulatedFile::inode))
                .distinct()
                .mapToLong(FileInode::size)
                .sum();
    }

    public synchronized int openFiles() {
        return handles.size();
    }

    public synchronized int mostOpenFiles() {
        return mostOpenFiles;
    }

    @Override
    public synchronized Optional<Attributes> attributes(Path path) throws IOException {
        requireUp();
        return tree.find(path)
                .map(inode -> inode instanceof FileInode file
                        ? new Attributes(false, file.size(), Instant.EPOCH)
                        : new Attributes(true, 0, Instant.EPOCH));
    }

    @Override
    public synchronized DiskFile open(Path file, Mode mode) throws IOException {
        requireUp();
        SimulatedFile handle = new SimulatedFile(this, file, tree.file(file), mode);
        handles.add(handle);
        mostOpenFiles = Math.max(mostOpenFiles, handles.size());
        return handle;
    }

    @Override
    public synchronized List<String> list(Path directory) throws IOException {
        requireUp();
        List<String> names = new ArrayList<>(tree.directory(directory).names());
        Collections.shuffle(names, random);
        return names;
    }

    @Override
    public void createFile(Path file) throws IOException {
        mutate(Call.CREATE, () -> tree.createIfAbsent(file, new FileInode()));
    }

    @Override
    public void createDirectory(Path directory) throws IOException {
        mutate(Call.CREATE, () -> tree.createIfAbsent(directory, new DirectoryInode()));
    }

    @Override
    public void rename(Path from, Path to) throws IOException {
        mutate(Call.RENAME, () -> tree.rename(from, to));
    }

    @Override
    public void delete(Path path) throws IOException {
        mutate(Call.DELETE, () -> tree.deleteIfPresent(path));
    }

    @Override
    public void syncDirectory(Path directory) throws IOException {
        mutate(Call.SYNC_DIRECTORY, () -> tree.directory(directory).sync());
    }

    synchronized void read(SimulatedFile file, ByteBuffer into, int offset) throws IOException {
        requireOpen(file);
        if (file.inode().hasBadSector(offset, into.remaining())) {
            throw new IOException("Input/output error");
        }
        int start = into.position();
        if (file.mode() == Mode.DIRECT) {
            file.inode().readDirect(into, offset);
        } else {
            file.inode().read(into, offset);
        }
        bytesRead.merge(file.path(), (long) into.position() - start, Long::sum);
    }

    synchronized void write(SimulatedFile file, ByteBuffer from, int offset) throws IOException {
        requireOpen(file);
        int length = from.remaining();
        if (file.mode() == Mode.DIRECT) {
            directBytesWritten += length;
        }
        mutate(Call.WRITE, () -> writeWhatFits(file.inode(), from, offset, length), fault -> {
            int part = random.nextBoolean() ? length : random.nextInt(length + 1);
            return () -> writeWhatFits(file.inode(), from, offset, part);
        });
    }

    private void writeWhatFits(FileInode inode, ByteBuffer from, int offset, int length) throws IOException {
        long free = capacityBytes == Long.MAX_VALUE ? Integer.MAX_VALUE : Math.max(0, capacityBytes - usedBytes());
        int fits = (int) Math.max(0, Math.min(length, inode.size() + free - offset));
        inode.write(from, offset, fits);
        if (fits < length) {
            throw new IOException("No space left on device");
        }
    }

    synchronized void sync(SimulatedFile file) throws IOException {
        awaitRelease();
        requireOpen(file);
        FileInode inode = file.inode();
        Effect failure = () -> inode.failSync(random);
        mutate(Call.SYNC, inode::sync, fault -> fault == Fault.IO_ERROR ? failure : perhaps(inode::sync));
    }

    private void awaitRelease() throws IOException {
        heldSyncs++;
        try {
            while (holdingSyncs) {
                wait();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        } finally {
            heldSyncs--;
        }
    }

    synchronized void truncate(SimulatedFile file, int size) throws IOException {
        requireOpen(file);
        mutate(Call.TRUNCATE, () -> file.inode().truncate(size, random));
    }

    synchronized int size(SimulatedFile file) throws IOException {
        requireOpen(file);
        return file.inode().size();
    }

    synchronized boolean isOpen(SimulatedFile file) {
        return handles.contains(file);
    }

    synchronized void close(SimulatedFile file) {
        handles.remove(file);
    }

    private void mutate(Call call, Effect effect) throws IOException {
        mutate(call, effect, fault -> perhaps(effect));
    }

    private synchronized void mutate(Call call, Effect effect, Function<Fault, Effect> effectIfStruck)
            throws IOException {
        requireUp();
        Fault fault = faults.admit(call);
        if (fault == null) {
            effect.apply();
            return;
        }
        try {
            effectIfStruck.apply(fault).apply();
        } catch (IOException hiddenByTheFault) {
            // The caller hears only of the fault.
        }
        switch (fault) {
            case IO_ERROR -> {}
            case KILL -> kill();
            case POWER_LOSS -> losePower();
        }
        throw new IOException("Simulated " + fault + " in " + call);
    }

    private Effect perhaps(Effect effect) {
        return random.nextBoolean() ? effect : () -> {};
    }

    private void requireOpen(SimulatedFile file) throws IOException {
        if (!isOpen(file)) {
            throw new ClosedChannelException();
        }
    }

    private void requireUp() throws IOException {
        if (down) {
            throw new IOException("The simulated machine is down");
        }
    }
}
