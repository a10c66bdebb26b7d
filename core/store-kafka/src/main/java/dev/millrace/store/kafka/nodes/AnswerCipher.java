package dev.millrace.store.kafka.nodes;

import dev.millrace.store.StoreException;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.security.spec.X509EncodedKeySpec;
import javax.crypto.Cipher;
import javax.crypto.KeyAgreement;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * Encrypts what one node answers another. Answers hold hot keys and errors that quote records, and Kafka keeps them on its disks.
 * The key pair is only in this process's memory, so the nodes need no shared secret. Any thread may use it.
 *
 * <pre>
 * random nonce (12), AES-256-GCM of the answer, tag (16). The key is the SHA-256 of the two nodes' X25519 secret
 * </pre>
 */
final class AnswerCipher {
    private static final String CURVE = "X25519";
    private static final int NONCE_BYTES = 12;
    private static final int TAG_BITS = 128;

    private final SecureRandom random = new SecureRandom();
    private final KeyPair own;

    AnswerCipher() {
        try {
            own = KeyPairGenerator.getInstance(CURVE).generateKeyPair();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("Every JDK has " + CURVE, e);
        }
    }

    byte[] publicKey() {
        return own.getPublic().getEncoded();
    }

    byte[] encrypt(byte[] answer, byte[] askersKey) {
        byte[] nonce = new byte[NONCE_BYTES];
        random.nextBytes(nonce);
        try {
            byte[] sealed = cipher(Cipher.ENCRYPT_MODE, askersKey, nonce).doFinal(answer);
            return ByteBuffer.allocate(nonce.length + sealed.length)
                    .put(nonce)
                    .put(sealed)
                    .array();
        } catch (GeneralSecurityException e) {
            throw new StoreException("A node has asked with a key that is not valid", e);
        }
    }

    byte[] decrypt(byte[] body, byte[] answerersKey) {
        try {
            return cipher(Cipher.DECRYPT_MODE, answerersKey, body)
                    .doFinal(body, NONCE_BYTES, body.length - NONCE_BYTES);
        } catch (GeneralSecurityException | IllegalArgumentException e) {
            throw new StoreException("A node's answer cannot be decrypted", e);
        }
    }

    private Cipher cipher(int mode, byte[] othersKey, byte[] startingWithNonce) throws GeneralSecurityException {
        KeyAgreement agreement = KeyAgreement.getInstance(CURVE);
        agreement.init(own.getPrivate());
        agreement.doPhase(KeyFactory.getInstance(CURVE).generatePublic(new X509EncodedKeySpec(othersKey)), true);
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(
                mode,
                new SecretKeySpec(MessageDigest.getInstance("SHA-256").digest(agreement.generateSecret()), "AES"),
                new GCMParameterSpec(TAG_BITS, startingWithNonce, 0, NONCE_BYTES));
        return cipher;
    }
}
