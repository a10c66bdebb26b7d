package dev.millrace.base.disk;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;

/** An open file of a {@link Disk}. Any number of threads may use it at once. */
public interface DiskFile extends Closeable {
    /** Reads until the buffer is full or the file ends. */
    void read(ByteBuffer into, long offset) throws IOException;

    /** As {@link #read}, but returns false if the device cannot give the bytes. That is how a bad sector shows. */
    default boolean tryRead(ByteBuffer into, long offset) throws IOException {
        try {
            read(into, offset);
            return true;
        } catch (IOException e) {
            if (!isOpen()) {
                throw e;
            }
            return false;
        }
    }

    /** Writes all that remains in the buffer. After a failure, any part of it may have been written. */
    void write(ByteBuffer from, long offset) throws IOException;

    /** Makes the file's content and size durable. After a failure, another call may succeed without doing so. */
    void sync() throws IOException;

    void truncate(long size) throws IOException;

    long size() throws IOException;

    /** False once closed, which also happens when a thread is interrupted while it uses the file. */
    boolean isOpen();
}
