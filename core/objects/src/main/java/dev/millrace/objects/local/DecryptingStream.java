package dev.millrace.objects.local;

import dev.millrace.base.BulkInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import javax.crypto.SecretKey;

/** Reads an encrypted {@link ObjectFile} from an offset, and returns only authenticated bytes. It owns the file. */
final class DecryptingStream extends BulkInputStream {
    private final ObjectFile object;
    private final BlockCipher cipher;
    private final byte[] block = new byte[BlockCipher.STORED_BYTES];
    private final long blocksBytes;
    private long loadedIndex = -1;
    private int loadedBytes;
    private long offset;

    /** Verifies the last block at once, which proves the object's size. */
    DecryptingStream(ObjectFile object, SecretKey key, long offset) throws IOException {
        this.object = object;
        this.cipher = new BlockCipher(key);
        this.offset = offset;
        this.blocksBytes = Math.max(0, object.file().size() - object.start() - ObjectFile.MARK_BYTES);
        load(blocksBytes / BlockCipher.STORED_BYTES);
    }

    @Override
    public int read(byte[] bytes, int start, int length) throws IOException {
        if (offset >= object.size()) {
            return length == 0 ? 0 : -1;
        }
        load(offset / BlockCipher.CONTENT_BYTES);
        int from = (int) (offset % BlockCipher.CONTENT_BYTES);
        int count = Math.min(length, loadedBytes - from);
        System.arraycopy(block, from, bytes, start, count);
        offset += count;
        return count;
    }

    private void load(long index) throws IOException {
        if (index != loadedIndex) {
            loadedIndex = -1;
            long position = index * BlockCipher.STORED_BYTES;
            ByteBuffer stored = ByteBuffer.wrap(block, 0, (int) Math.min(block.length, blocksBytes - position));
            object.file().read(stored, object.start() + position);
            loadedBytes = cipher.decrypt(index, stored.flip());
            if (loadedBytes < 0) {
                throw object.damaged();
            }
            loadedIndex = index;
        }
    }

    @Override
    public void close() throws IOException {
        object.close();
    }
}
