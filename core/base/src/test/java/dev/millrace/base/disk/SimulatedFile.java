package dev.millrace.base.disk;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/**
 * An open file of a {@link SimulatedDisk}. It refuses what its mode does not allow, with an unchecked exception, so that
 * the code under test cannot take its own mistake for a fault.
 */
final class SimulatedFile implements DiskFile {
    private final SimulatedDisk disk;
    private final Path path;
    private final FileInode inode;
    private final Disk.Mode mode;

    SimulatedFile(SimulatedDisk disk, Path path, FileInode inode, Disk.Mode mode) {
        this.disk = disk;
        this.path = path;
        this.inode = inode;
        this.mode = mode;
    }

    Path path() {
        return path;
    }

    FileInode inode() {
        return inode;
    }

    Disk.Mode mode() {
        return mode;
    }

    @Override
    public void read(ByteBuffer into, long offset) throws IOException {
        requireModeOtherThan(Disk.Mode.WRITE);
        requireAlignedIfDirect(into, offset);
        disk.read(this, into, Math.toIntExact(offset));
    }

    @Override
    public void write(ByteBuffer from, long offset) throws IOException {
        requireModeOtherThan(Disk.Mode.READ);
        requireAlignedIfDirect(from, offset);
        disk.write(this, from, Math.toIntExact(offset));
    }

    @Override
    public void sync() throws IOException {
        disk.sync(this);
    }

    @Override
    public void truncate(long size) throws IOException {
        requireModeOtherThan(Disk.Mode.READ);
        disk.truncate(this, Math.toIntExact(size));
    }

    @Override
    public long size() throws IOException {
        return disk.size(this);
    }

    @Override
    public boolean isOpen() {
        return disk.isOpen(this);
    }

    @Override
    public void close() {
        disk.close(this);
    }

    private void requireModeOtherThan(Disk.Mode forbidden) {
        if (mode == forbidden) {
            throw new IllegalStateException(path + " is open only to " + mode);
        }
    }

    private void requireAlignedIfDirect(ByteBuffer buffer, long offset) {
        if (mode == Disk.Mode.DIRECT && !(buffer.isDirect() && isAligned(buffer, offset))) {
            throw new IllegalArgumentException("Unaligned direct transfer at offset " + offset + " of " + path);
        }
    }

    private static boolean isAligned(ByteBuffer buffer, long offset) {
        int address = buffer.alignmentOffset(buffer.position(), Disk.BLOCK_BYTES);
        return (offset | buffer.remaining() | address) % Disk.BLOCK_BYTES == 0;
    }
}
