package dev.millrace.objects.local;

import dev.millrace.objects.ObjectWriter;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * Writes a plain {@link ObjectFile}. If its first or last bytes look like a mark, it appends the mark of plain files.
 */
final class PlainWriter extends ObjectWriter {
    private final ObjectWriter file;
    private final ByteBuffer first = ByteBuffer.allocate(ObjectFile.MARK_BYTES);
    private final byte[] last = new byte[ObjectFile.MARK_BYTES];

    PlainWriter(ObjectWriter file) {
        this.file = file;
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        first.put(bytes, offset, Math.min(length, first.remaining()));
        int count = Math.min(length, last.length);
        System.arraycopy(last, count, last, 0, last.length - count);
        System.arraycopy(bytes, offset + length - count, last, last.length - count, count);
        file.write(bytes, offset, length);
    }

    @Override
    public void commit() throws IOException {
        if (ObjectFile.isMarked(first.array(), last)) {
            file.write(ObjectFile.PLAIN_MARK);
        }
        file.commit();
    }

    @Override
    public void close() {
        file.close();
    }
}
