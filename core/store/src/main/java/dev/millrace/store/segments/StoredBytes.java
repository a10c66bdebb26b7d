package dev.millrace.store.segments;

import dev.millrace.base.disk.AlignedBuffer;
import dev.millrace.base.disk.Disk;
import dev.millrace.base.disk.DiskFile;
import io.netty.buffer.ByteBufAllocator;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Reads a data file from the device, not from the page cache, through a window that moves forward. */
final class StoredBytes implements Closeable {
    private static final int MIN_WINDOW_BYTES = 256 << 10;

    private final DiskFile file;
    private final ByteBufAllocator allocator;
    private final int size;

    private AlignedBuffer window;
    private int windowOffset;
    private int windowLength;
    private int badUntil;

    /** The file must be open for direct I/O, and stays the caller's to close. */
    StoredBytes(DiskFile file, int size, ByteBufAllocator allocator) {
        this.file = file;
        this.size = size;
        this.allocator = allocator;
        this.window = new AlignedBuffer(allocator, MIN_WINDOW_BYTES);
    }

    int size() {
        return size;
    }

    /** Whether a block that the device could not give has been met at or after an offset. */
    boolean hasBadBlockFrom(int offset) {
        return badUntil > offset;
    }

    /** Returns the bytes at an offset, fewer if the file ends first. They are valid until the next call. */
    ByteBuffer at(int offset, int length) throws IOException {
        int end = Math.min(size, offset + length);
        if (offset >= end) {
            return ByteBuffer.allocate(0);
        }
        if (offset < windowOffset || end > windowOffset + windowLength) {
            move(offset & -Disk.BLOCK_BYTES, end);
        }
        return window.bytes().slice(offset - windowOffset, end - offset);
    }

    private void move(int offset, int end) throws IOException {
        int length = (end - offset + Disk.BLOCK_BYTES - 1) & -Disk.BLOCK_BYTES;
        if (length > window.length()) {
            AlignedBuffer larger = new AlignedBuffer(allocator, length);
            window.close();
            window = larger;
        }
        ByteBuffer into = window.bytes();
        if (!file.tryRead(into, offset)) {
            salvage(into.clear(), offset);
        }
        windowOffset = offset;
        windowLength = into.position();
    }

    /** Reads block by block, with zeros for the bad ones. */
    private void salvage(ByteBuffer into, int offset) throws IOException {
        int length = Math.min(into.capacity(), size - offset);
        for (int at = 0; at < length; at += Disk.BLOCK_BYTES) {
            if (!file.tryRead(into.slice(at, Disk.BLOCK_BYTES), (long) offset + at)) {
                into.put(at, new byte[Disk.BLOCK_BYTES]);
                badUntil = Math.max(badUntil, offset + at + Disk.BLOCK_BYTES);
            }
        }
        into.position(length);
    }

    @Override
    public void close() {
        window.close();
    }
}
