package dev.millrace.base;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.SecretKey;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** AES in Galois/Counter Mode. Not thread-safe. */
public final class Gcm {
    public static final int NONCE_BYTES = 12;
    public static final int TAG_BYTES = 16;

    private final Cipher cipher;

    public Gcm() {
        try {
            cipher = Cipher.getInstance("AES/GCM/NoPadding");
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("Every JDK has AES-GCM", e);
        }
    }

    public static SecretKey keyOf(byte[] secret) {
        return new SecretKeySpec(secret, "AES");
    }

    /** Encrypts in place from {@code start} on. The array must end with {@link #TAG_BYTES} of room for the tag. */
    public void seal(SecretKey key, byte[] nonce, byte[] bytes, int start) {
        try {
            cipher.init(Cipher.ENCRYPT_MODE, key, new GCMParameterSpec(TAG_BYTES * Byte.SIZE, nonce));
            cipher.doFinal(bytes, start, bytes.length - start - TAG_BYTES, bytes, start);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("Cannot encrypt", e);
        }
    }

    /** Decrypts to the start of {@code into}, and returns the length, or -1 if the bytes are not what was sealed. */
    public int open(SecretKey key, byte[] nonce, ByteBuffer sealed, byte[] into) {
        try {
            cipher.init(Cipher.DECRYPT_MODE, key, new GCMParameterSpec(TAG_BYTES * Byte.SIZE, nonce));
            return sealed.remaining() < TAG_BYTES
                    ? -1
                    : cipher.doFinal(
                            sealed.array(), sealed.arrayOffset() + sealed.position(), sealed.remaining(), into, 0);
        } catch (AEADBadTagException e) {
            return -1;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("Cannot decrypt", e);
        }
    }
}
