package dev.millrace.lake.buckets;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** Writes a plain {@link ObjectFile}. It holds back the first bytes, to see whether they would pass for a header. */
final class PlainWriter extends ObjectWriter {
    private final ObjectWriter file;
    private final ObjectId id;
    private final ByteBuffer first = ByteBuffer.allocate(ObjectFile.SIGNATURE_BYTES);

    PlainWriter(ObjectWriter file, ObjectId id) {
        this.file = file;
        this.id = id;
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        int held = Math.min(length, first.remaining());
        first.put(bytes, offset, held);
        if (held > 0 && !first.hasRemaining()) {
            if (Arrays.equals(first.array(), ObjectFile.signatureOf(id))) {
                file.write(ObjectFile.headerOf(id, new byte[0]));
            }
            file.write(first.array());
        }
        file.write(bytes, offset + held, length - held);
    }

    @Override
    public void commit() throws IOException {
        if (first.hasRemaining()) {
            file.write(first.array(), 0, first.position());
        }
        file.commit();
    }

    @Override
    public void close() {
        file.close();
    }
}
