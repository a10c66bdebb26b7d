package dev.millrace.acceptance.destinations;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PublicKey;
import java.util.Base64;
import javax.crypto.Cipher;
import javax.crypto.EncryptedPrivateKeyInfo;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;

/** A key pair of a Snowflake user. Generating one is slow, so all tests share these two. */
public enum SnowflakeKey {
    USUAL,
    OTHER;

    private static final String ENCRYPTION = "PBEWithSHA1AndDESede";

    @SuppressWarnings("ImmutableEnumChecker") // A KeyPair never changes.
    private final KeyPair pair = generate();

    public PublicKey publicKey() {
        return pair.getPublic();
    }

    /** Returns the private key as the member PrivateKey takes it. */
    public String privateKey() {
        return Base64.getEncoder().encodeToString(pair.getPrivate().getEncoded());
    }

    public String privateKeyUnder(String passphrase) {
        try {
            Cipher cipher = Cipher.getInstance(ENCRYPTION);
            cipher.init(
                    Cipher.ENCRYPT_MODE,
                    SecretKeyFactory.getInstance(ENCRYPTION).generateSecret(new PBEKeySpec(passphrase.toCharArray())));
            byte[] encrypted = cipher.doFinal(pair.getPrivate().getEncoded());
            return Base64.getEncoder()
                    .encodeToString(new EncryptedPrivateKeyInfo(cipher.getParameters(), encrypted).getEncoded());
        } catch (GeneralSecurityException | IOException e) {
            throw new IllegalStateException(e);
        }
    }

    private static KeyPair generate() {
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
            generator.initialize(2048);
            return generator.generateKeyPair();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
