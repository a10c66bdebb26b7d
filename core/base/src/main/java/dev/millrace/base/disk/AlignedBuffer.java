package dev.millrace.base.disk;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.nio.ByteBuffer;

/** Pooled memory that starts on a block boundary, as direct I/O requires. */
public final class AlignedBuffer implements AutoCloseable {
    private final ByteBuf pooled;
    private final ByteBuffer aligned;

    public AlignedBuffer(ByteBufAllocator allocator, int length) {
        pooled = allocator.directBuffer(length + Disk.BLOCK_BYTES);
        ByteBuffer whole = pooled.nioBuffer(0, length + Disk.BLOCK_BYTES);
        aligned = whole.slice(-whole.alignmentOffset(0, Disk.BLOCK_BYTES) & (Disk.BLOCK_BYTES - 1), length);
    }

    /** Returns a view of all of it, with a position of its own. */
    public ByteBuffer bytes() {
        return aligned.duplicate();
    }

    public int length() {
        return aligned.capacity();
    }

    /** Makes one more {@link #close} necessary before the memory goes back to the pool. */
    public AlignedBuffer retain() {
        pooled.retain();
        return this;
    }

    @Override
    public void close() {
        pooled.release();
    }
}
