package dev.millrace.objects.local;

import dev.millrace.base.Gcm;
import java.nio.ByteBuffer;
import javax.crypto.SecretKey;

/**
 * Encrypts an object in blocks with AES-GCM, so that a range read decrypts only the blocks it needs. Not thread-safe.
 *
 * <p>A block is 64 KiB of content and a tag of 16 bytes. The last block is always shorter, even if that leaves it
 * empty, so truncation at a block boundary is detected. The nonce is the block's index, so reordering is detected too.
 * Each object has its own data key, so no nonce is used twice with a key.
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
