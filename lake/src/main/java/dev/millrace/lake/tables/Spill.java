package dev.millrace.lake.tables;

import dev.millrace.lake.ScratchFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;

/** Records set aside in a scratch file, to be read back partition by partition. It takes 16 bytes of memory for each. */
final class Spill implements Closeable {
    private final ScratchFile file;

    // For each record, its partition in the high half and its rank in the low one.
    private long[] order = new long[1024];
    private long[] ends = new long[1024];
    private int count;

    interface Visitor {
        void visit(int partition, ByteBuffer record) throws IOException;
    }

    Spill(Path directory) throws IOException {
        file = new ScratchFile(directory);
    }

    void add(int partition, ByteBuffer record) throws IOException {
        if (count == order.length) {
            order = Arrays.copyOf(order, count + count / 2);
            ends = Arrays.copyOf(ends, order.length);
        }
        file.out().write(record.array(), record.arrayOffset() + record.position(), record.remaining());
        order[count] = (long) partition << 32 | count;
        ends[count] = startOf(count) + record.remaining();
        count++;
    }

    /** Gives the partitions in order, and each one's records in the order in which they were added. */
    void forEach(Visitor visitor) throws IOException {
        Arrays.sort(order, 0, count);
        for (int at = 0; at < count; at++) {
            int rank = (int) order[at];
            visitor.visit((int) (order[at] >> 32), file.read(startOf(rank), (int) (ends[rank] - startOf(rank))));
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
