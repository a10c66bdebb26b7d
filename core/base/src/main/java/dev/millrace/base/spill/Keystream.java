package dev.millrace.base.spill;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import javax.crypto.Cipher;
import javax.crypto.KeyGenerator;
import javax.crypto.SecretKey;
import javax.crypto.spec.IvParameterSpec;

/** AES in counter mode under a random key, for the bytes of one file. Thread-safe. */
final class Keystream {
    private static final int BLOCK_BYTES = 16;
    // The JVM uses the processor's AES instructions only after many calls, whatever their length. So calls are kept
    // short.
    private static final int STEP_BYTES = 4096;

    private final SecretKey key;
    private final Cipher cipher;

    Keystream() {
        try {
            key = KeyGenerator.getInstance("AES").generateKey();
            cipher = Cipher.getInstance("AES/CTR/NoPadding");
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("Every JDK has AES", e);
        }
    }

    /** Encrypts or decrypts, in place, bytes that lie at an offset of the file. */
    synchronized void apply(byte[] bytes, int start, int length, long offset) {
        try {
            byte[] counter = ByteBuffer.allocate(BLOCK_BYTES)
                    .putLong(Long.BYTES, offset / BLOCK_BYTES)
                    .array();
            cipher.init(Cipher.ENCRYPT_MODE, key, new IvParameterSpec(counter));
            cipher.update(new byte[(int) (offset % BLOCK_BYTES)]);
            for (int done = 0; done < length; done += STEP_BYTES) {
                cipher.update(bytes, start + done, Math.min(STEP_BYTES, length - done), bytes, start + done);
            }
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("Cannot encrypt", e);
        }
    }
}
