package dev.millrace.lake.tables;

import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.UUID;

/** Records set aside in a scratch file, to be read back hour by hour. It takes 16 bytes of memory for each. */
final class Spill implements Closeable {
    private final FileChannel file;
    private final OutputStream out;

    // For each record, its hour in the high half and its rank in the low one.
    private long[] order = new long[1024];
    private long[] ends = new long[1024];
    private int count;

    interface Visitor {
        void visit(int hour, ByteBuffer record) throws IOException;
    }

    Spill(Path directory) throws IOException {
        // On Unix the name goes at once, so not even a crash leaves the file behind.
        file = FileChannel.open(
                directory.resolve("spill-" + UUID.randomUUID() + ".tmp"),
                StandardOpenOption.CREATE_NEW,
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE);
        out = new BufferedOutputStream(Channels.newOutputStream(file), 256 << 10);
    }

    void add(int hour, ByteBuffer record) throws IOException {
        if (count == order.length) {
            order = Arrays.copyOf(order, count + count / 2);
            ends = Arrays.copyOf(ends, order.length);
        }
        out.write(record.array(), record.arrayOffset() + record.position(), record.remaining());
        order[count] = (long) hour << 32 | count;
        ends[count] = startOf(count) + record.remaining();
        count++;
    }

    /** Gives the hours in order, and each one's records in the order in which they were added. */
    void forEach(Visitor visitor) throws IOException {
        out.flush();
        Arrays.sort(order, 0, count);
        for (int at = 0; at < count; at++) {
            int rank = (int) order[at];
            ByteBuffer record = ByteBuffer.allocate((int) (ends[rank] - startOf(rank)));
            while (record.hasRemaining()) {
                if (file.read(record, startOf(rank) + record.position()) < 0) {
                    throw new EOFException("A scratch file has become shorter");
                }
            }
            visitor.visit((int) (order[at] >> 32), record.flip());
        }
    }

    private long startOf(int rank) {
        return rank == 0 ? 0 : ends[rank - 1];
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
