package dev.millrace.objects;

import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;

/** An object in the making. Nothing of it is seen before {@link #commit}, and closing it first discards it. */
public abstract class ObjectWriter extends OutputStream {
    private long keptBytes;

    /** Replaces the object, atomically and durably. After a failure, that may or may not have happened. */
    public abstract void commit() throws IOException;

    @Override
    public final void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public abstract void write(byte[] bytes, int offset, int length) throws IOException;

    @Override
    public abstract void close();

    /** Returns a stream for a compressor to write to, since closing that must finish its output and not discard it. */
    public final OutputStream keptOpen() {
        return new FilterOutputStream(this) {
            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                out.write(bytes, offset, length);
                keptBytes += length;
            }

            @Override
            public void write(int value) throws IOException {
                out.write(value);
                keptBytes++;
            }

            @Override
            public void close() {}
        };
    }

    /** Returns how much was written through {@link #keptOpen}. */
    public final long keptBytes() {
        return keptBytes;
    }
}
