package dev.millrace.objects.local;

import dev.millrace.base.BulkInputStream;
import dev.millrace.base.disk.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Reads a file from an offset up to an end, and closes it. */
final class FileStream extends BulkInputStream {
    private final DiskFile file;
    private final long end;
    private long offset;

    FileStream(DiskFile file, long offset, long end) {
        this.end = end;
        this.file = file;
        this.offset = offset;
    }

    @Override
    public int read(byte[] bytes, int start, int length) throws IOException {
        ByteBuffer into = ByteBuffer.wrap(bytes, start, (int) Math.max(0, Math.min(length, end - offset)));
        file.read(into, offset);
        int count = into.position() - start;
        offset += count;
        return count == 0 && length > 0 ? -1 : count;
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
