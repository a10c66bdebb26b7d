package dev.millrace.base;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.UUID;

/** The message digests that every JDK has, without the checked exception. */
public final class Digests {
    private Digests() {}

    /** Returns a UUID that looks random, and is the same for the same seed. */
    public static UUID uuidOf(String seed) {
        UUID hashed = UUID.nameUUIDFromBytes(seed.getBytes(StandardCharsets.UTF_8));
        return new UUID((hashed.getMostSignificantBits() & ~0xf000L) | 0x4000L, hashed.getLeastSignificantBits());
    }

    public static String sha256Hex(String text) {
        return HexFormat.of().formatHex(sha256(text.getBytes(UTF_8)));
    }

    public static byte[] sha256(byte[] bytes) {
        return newSha256().digest(bytes);
    }

    public static MessageDigest newSha256() {
        return named("SHA-256");
    }

    public static MessageDigest newMd5() {
        return named("MD5");
    }

    /** The algorithm must be one that every JDK has. */
    public static MessageDigest named(String algorithm) {
        try {
            return MessageDigest.getInstance(algorithm);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalArgumentException(algorithm, e);
        }
    }
}
