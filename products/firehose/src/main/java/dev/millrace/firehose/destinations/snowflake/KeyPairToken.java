package dev.millrace.firehose.destinations.snowflake;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.base.DestinationException;
import dev.millrace.base.Digests;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.Signature;
import java.security.interfaces.RSAPrivateCrtKey;
import java.security.spec.PKCS8EncodedKeySpec;
import java.security.spec.RSAPublicKeySpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Locale;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.jcajce.JceOpenSSLPKCS8DecryptorProviderBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.pkcs.PKCS8EncryptedPrivateKeyInfo;
import org.bouncycastle.pkcs.PKCSException;

/** The JSON Web Token with which a user signs in to Snowflake by a key pair. */
final class KeyPairToken {
    private static final Duration LIFETIME = Duration.ofMinutes(30);

    private KeyPairToken() {}

    /** Reads PKCS #8 in base64, which is encrypted if there is a passphrase. */
    static RSAPrivateCrtKey keyOf(String base64, String passphrase) throws IOException {
        try {
            byte[] bytes = Base64.getDecoder().decode(base64.strip());
            if (!passphrase.isEmpty()) {
                bytes = new PKCS8EncryptedPrivateKeyInfo(bytes)
                        .decryptPrivateKeyInfo(new JceOpenSSLPKCS8DecryptorProviderBuilder()
                                .setProvider(new BouncyCastleProvider())
                                .build(passphrase.toCharArray()))
                        .getEncoded();
            }
            return (RSAPrivateCrtKey) KeyFactory.getInstance("RSA").generatePrivate(new PKCS8EncodedKeySpec(bytes));
        } catch (IOException
                | GeneralSecurityException
                | OperatorCreationException
                | PKCSException
                | RuntimeException e) {
            throw new DestinationException(
                    "The private key is not an RSA key in PKCS #8 and base64, or its passphrase is wrong or missing");
        }
    }

    static String of(String account, String user, RSAPrivateCrtKey key, Instant now) throws IOException {
        try {
            byte[] publicKey = KeyFactory.getInstance("RSA")
                    .generatePublic(new RSAPublicKeySpec(key.getModulus(), key.getPublicExponent()))
                    .getEncoded();
            String subject = (account + "." + user).toUpperCase(Locale.ROOT);
            String fingerprint =
                    Base64.getEncoder().encodeToString(Digests.named("SHA-256").digest(publicKey));
            ObjectNode claims = JsonNodeFactory.instance
                    .objectNode()
                    .put("iss", subject + ".SHA256:" + fingerprint)
                    .put("sub", subject)
                    .put("iat", now.getEpochSecond())
                    .put("exp", now.plus(LIFETIME).getEpochSecond());
            String signed = encode("{\"alg\":\"RS256\",\"typ\":\"JWT\"}".getBytes(UTF_8)) + "."
                    + encode(claims.toString().getBytes(UTF_8));
            Signature rsa = Signature.getInstance("SHA256withRSA");
            rsa.initSign(key);
            rsa.update(signed.getBytes(UTF_8));
            return signed + "." + encode(rsa.sign());
        } catch (GeneralSecurityException e) {
            throw new DestinationException("Cannot sign with the private key", e);
        }
    }

    private static String encode(byte[] bytes) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
    }
}
