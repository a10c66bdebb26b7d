package dev.millrace.iceberg.io;

import dev.millrace.objects.Buckets;
import dev.millrace.objects.ObjectId;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.OptionalLong;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.SeekableInputStream;
import org.jspecify.annotations.Nullable;

/** An object, as Iceberg reads it. */
record BucketInputFile(Buckets buckets, ObjectId id, OptionalLong knownLength) implements InputFile {
    @Override
    public long getLength() {
        return knownLength.orElseGet(() -> size().orElseThrow(() -> new NotFoundException("%s does not exist", id)));
    }

    @Override
    public boolean exists() {
        return size().isPresent();
    }

    @Override
    public String location() {
        return id.toString();
    }

    @Override
    public SeekableInputStream newStream() {
        return new Seekable();
    }

    private OptionalLong size() {
        return BucketFileIO.unchecked(() -> buckets.size(id));
    }

    private final class Seekable extends SeekableInputStream {
        private @Nullable InputStream content;
        private long position;

        @Override
        public long getPos() {
            return position;
        }

        @Override
        public void seek(long to) throws IOException {
            if (to != position) {
                close();
                position = to;
            }
        }

        @Override
        public int read() throws IOException {
            int value = content().read();
            position += value < 0 ? 0 : 1;
            return value;
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            int count = content().read(bytes, offset, length);
            position += Math.max(0, count);
            return count;
        }

        @Override
        public void close() throws IOException {
            if (content != null) {
                content.close();
                content = null;
            }
        }

        private InputStream content() {
            if (content == null) {
                content = new BufferedInputStream(BucketFileIO.unchecked(() -> buckets.read(id, position)));
            }
            return content;
        }
    }
}
