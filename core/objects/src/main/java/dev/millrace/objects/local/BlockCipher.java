package dev.millrace.objects.local;

import dev.millrace.base.Gcm;
import java.nio.ByteBuffer;
import javax.crypto.SecretKey;

/**
 * Encrypts an object in blocks with AES-GCM, so that a range costs only the blocks that it touches. One thread at a time
 * uses it.
 *
 * <p>A block is 64 KiB of content and a tag of 16 bytes. The last block is shorter, and may have no content. The nonce is
 * the block's index, so blocks cannot be moved, and an object that is cut at the end of a block lacks its last one. Each
 * object has a data key of its own, so no nonce repeats.
 */
final class BlockCipher {
    static final int CONTENT_BYTES = 64 << 10;
    static final int STORED_BYTES = CONTENT_BYTES + Gcm.TAG_BYTES;

    private final SecretKey key;
    private final Gcm gcm = new Gcm();

    BlockCipher(SecretKey key) {
        this.key = key;
    }

    /** Returns how much content there is in blocks of this total size. */
    static long contentBytes(long storedBytes) {
        return Math.max(0, storedBytes / STORED_BYTES * CONTENT_BYTES + storedBytes % STORED_BYTES - Gcm.TAG_BYTES);
    }

    /** Encrypts in place. The array ends with room for the tag. */
    void encrypt(long index, byte[] block) {
        gcm.seal(key, nonceOf(index), block, 0);
    }

    /** Decrypts in place, and returns the length of the content, or -1 if the block is not what was written. */
    @SuppressWarnings("ByteBufferBackingArray") // A block's buffer is the whole of its array.
    int decrypt(long index, ByteBuffer block) {
        return gcm.open(key, nonceOf(index), block, block.array());
    }

    private static byte[] nonceOf(long index) {
        return ByteBuffer.allocate(Gcm.NONCE_BYTES).putLong(index).array();
    }
}
