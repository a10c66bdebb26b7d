package dev.millrace.base;

import java.io.IOException;
import java.io.InputStream;

/** An input stream that implements only the bulk read. */
public abstract class BulkInputStream extends InputStream {
    @Override
    public final int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public abstract int read(byte[] bytes, int start, int length) throws IOException;
}
