package dev.millrace.wire.auth;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.base.Digests;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.HexFormat;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** The two functions that SigV4 is made of. */
final class Hashes {
    private static final String HMAC = "HmacSHA256";

    private static final ThreadLocal<Hashes> OF_THREAD = ThreadLocal.withInitial(Hashes::new);

    private final MessageDigest digest = Digests.newSha256();
    private final Mac mac;

    private Hashes() {
        try {
            mac = Mac.getInstance(HMAC);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("Every JDK has " + HMAC, e);
        }
    }

    static String sha256Hex(ByteBuffer bytes) {
        MessageDigest digest = OF_THREAD.get().digest;
        digest.update(bytes);
        return HexFormat.of().formatHex(digest.digest());
    }

    /** Netty gives a header one character for each byte, so this hashes the bytes that were sent. */
    static String sha256Hex(String text) {
        return sha256Hex(ByteBuffer.wrap(text.getBytes(ISO_8859_1)));
    }

    static byte[] hmac(byte[] key, String text) {
        try {
            Mac mac = OF_THREAD.get().mac;
            mac.init(new SecretKeySpec(key, HMAC));
            return mac.doFinal(text.getBytes(UTF_8));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("An HMAC takes any key", e);
        }
    }

    /** Compares in a time that depends only on the length of {@code given}. */
    static boolean isSame(String given, String expected) {
        return MessageDigest.isEqual(given.getBytes(UTF_8), expected.getBytes(UTF_8));
    }
}
