package dev.millrace.base;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** Digests of names and definitions. */
public final class Digests {
    private Digests() {}

    public static String sha256Hex(String text) {
        return HexFormat.of().formatHex(named("SHA-256").digest(text.getBytes(UTF_8)));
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
