package dev.millrace.store.segments;

import dev.millrace.base.disk.AlignedBuffer;
import dev.millrace.base.disk.Disk;
import dev.millrace.base.disk.DiskFile;
import dev.millrace.base.disk.OpenFiles;
import dev.millrace.store.DamagedDataException;
import dev.millrace.store.ReadResult;
import dev.millrace.store.RecordSink;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import org.jspecify.annotations.Nullable;

/** One read of one shard: loads each chunk, verifies it, and offers its records. It touches no other shard's bytes. */
final class ShardRead implements AutoCloseable {
    private static final long ALL_TAKEN = -1;

    private static final int LARGE_CHUNK_BYTES = 16 << 10;

    private final SharedResources shared;
    private final long from;
    private final Disk.Mode largeChunkMode;
    private final RecordSink sink;
    private final ByteBuf scratch;

    private boolean anyTaken;
    private @Nullable Segment leasedSegment;
    private OpenFiles.@Nullable Lease lease;

    /** {@code largeChunkMode} is how to read chunks that are worth a transfer of their own. */
    ShardRead(SharedResources shared, long from, Disk.Mode largeChunkMode, RecordSink sink) {
        this.largeChunkMode = largeChunkMode;
        this.shared = shared;
        this.from = from;
        this.sink = sink;
        this.scratch = shared.allocator().heapBuffer(0);
    }

    ReadResult run(LogView view, int shard, long notBeforeMillis) throws IOException {
        ChunkWalk walk = new ChunkWalk(shared.indexes(), view, shard, from, notBeforeMillis);
        for (ChunkWalk.Step step; (step = walk.next()) != null; ) {
            ByteBuffer bytes = step.readable() ? loadIntact(step.segment(), step.chunk()) : null;
            if (bytes != null) {
                long declined = offerRecords(step, bytes);
                if (declined != ALL_TAKEN) {
                    return new ReadResult(declined, ReadResult.Stop.MORE);
                }
            } else if (!step.segment().isTrimmed()) {
                if (anyTaken) {
                    return new ReadResult(step.firstPosition(), ReadResult.Stop.MORE);
                }
                throw new DamagedDataException(
                        step.segment().dataFile().toString(), step.chunk().offset(), step.endPosition());
            }
        }
        boolean sealed = view.sealedShards().contains(shard);
        return new ReadResult(Math.max(from, view.end()), sealed ? ReadResult.Stop.SEALED : ReadResult.Stop.CAUGHT_UP);
    }

    private @Nullable ByteBuffer loadIntact(Segment segment, Chunk chunk) throws IOException {
        ByteBuffer bytes = scratch.ensureWritable(chunk.length()).nioBuffer(0, chunk.length());
        if (!shared.tailCache().read(segment, chunk, bytes)) {
            try {
                boolean direct = largeChunkMode == Disk.Mode.DIRECT && chunk.length() >= LARGE_CHUNK_BYTES;
                if (!(direct
                        ? tryReadDirect(segment, chunk, bytes)
                        : dataFile(segment).tryRead(bytes, chunk.offset()))) {
                    return null;
                }
            } catch (NoSuchFileException e) {
                return null;
            }
        }
        return chunk.isIntact(segment, bytes.flip()) ? bytes : null;
    }

    private boolean tryReadDirect(Segment segment, Chunk chunk, ByteBuffer into) throws IOException {
        int lead = chunk.offset() % Disk.BLOCK_BYTES;
        try (OpenFiles.Lease direct = shared.files().lease(segment.dataFile(), Disk.Mode.DIRECT);
                AlignedBuffer blocks = new AlignedBuffer(
                        shared.allocator(), (lead + chunk.length() + Disk.BLOCK_BYTES - 1) & -Disk.BLOCK_BYTES)) {
            ByteBuffer bytes = blocks.bytes();
            boolean whole =
                    direct.file().tryRead(bytes, chunk.offset() - lead) && bytes.position() >= lead + chunk.length();
            into.put(bytes.slice(lead, chunk.length()));
            return whole;
        }
    }

    private DiskFile dataFile(Segment segment) throws IOException {
        if (lease == null || leasedSegment != segment) {
            endLease();
            lease = shared.files().lease(segment.dataFile(), Disk.Mode.READ);
            leasedSegment = segment;
        }
        return lease.file();
    }

    /** Returns the position of the record that the sink declined, or {@link #ALL_TAKEN}. */
    private long offerRecords(ChunkWalk.Step step, ByteBuffer bytes) {
        int dataKey = bytes.getInt(4);
        int at = Chunk.HEADER_BYTES;
        for (long position = step.firstPosition(); position < step.endPosition(); position++) {
            int keyLength = Short.toUnsignedInt(bytes.getShort(at));
            int dataLength = bytes.getInt(at + 2);
            at += Chunk.RECORD_HEADER_BYTES;
            if (position >= from) {
                ByteBuffer key = bytes.slice(at, keyLength);
                if (!sink.offer(
                        position, step.chunk().millis(), dataKey, key, bytes.slice(at + keyLength, dataLength))) {
                    return position;
                }
                anyTaken = true;
            }
            at += keyLength + dataLength;
        }
        return ALL_TAKEN;
    }

    private void endLease() {
        if (lease != null) {
            lease.close();
            lease = null;
        }
    }

    @Override
    public void close() {
        endLease();
        scratch.release();
    }
}
