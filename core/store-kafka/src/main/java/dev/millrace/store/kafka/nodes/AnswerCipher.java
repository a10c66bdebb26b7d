package dev.millrace.store.kafka.nodes;

import dev.millrace.base.Digests;
import dev.millrace.base.Gcm;
import dev.millrace.store.StoreException;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.SecureRandom;
import java.security.spec.X509EncodedKeySpec;
import java.util.Arrays;
import javax.crypto.KeyAgreement;
import javax.crypto.SecretKey;

/**
 * Encrypts what one node answers another. Answers hold hot keys and errors that quote records, and Kafka keeps them on its disks.
 * The key pair is only in this process's memory, so the nodes need no shared secret. Thread-safe.
 *
 * <pre>
 * random nonce (12), AES-256-GCM of the answer, tag (16). The key is the SHA-256 of the two nodes' X25519 secret
 * </pre>
 */
final class AnswerCipher {
    private static final String CURVE = "X25519";
    private static final String UNREADABLE = "A node's answer cannot be decrypted";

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
        byte[] nonce = new byte[Gcm.NONCE_BYTES];
        random.nextBytes(nonce);
        byte[] body = ByteBuffer.allocate(nonce.length + answer.length + Gcm.TAG_BYTES)
                .put(nonce)
                .put(answer)
                .array();
        new Gcm()
                .seal(sharedKey(askersKey, "A node has asked with a key that is not valid"), nonce, body, nonce.length);
        return body;
    }

    byte[] decrypt(byte[] body, byte[] answerersKey) {
        int length = body.length - Gcm.NONCE_BYTES - Gcm.TAG_BYTES;
        if (length >= 0) {
            byte[] answer = new byte[length];
            ByteBuffer sealed = ByteBuffer.wrap(body).position(Gcm.NONCE_BYTES);
            if (new Gcm()
                            .open(
                                    sharedKey(answerersKey, UNREADABLE),
                                    Arrays.copyOf(body, Gcm.NONCE_BYTES),
                                    sealed,
                                    answer)
                    >= 0) {
                return answer;
            }
        }
        throw new StoreException(UNREADABLE);
    }

    private SecretKey sharedKey(byte[] othersKey, String errorIfInvalid) {
        try {
            KeyAgreement agreement = KeyAgreement.getInstance(CURVE);
            agreement.init(own.getPrivate());
            agreement.doPhase(KeyFactory.getInstance(CURVE).generatePublic(new X509EncodedKeySpec(othersKey)), true);
            return Gcm.keyOf(Digests.sha256(agreement.generateSecret()));
        } catch (GeneralSecurityException e) {
            throw new StoreException(errorIfInvalid, e);
        }
    }
}
