package dev.millrace.wire.tls;

import dev.millrace.base.PrivateFiles;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.SecureRandom;
import java.security.spec.ECGenParameterSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.stream.Stream;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.util.IPAddress;
import org.bouncycastle.util.io.pem.PemObject;
import org.bouncycastle.util.io.pem.PemWriter;

/** Makes a certificate that clients can be told to trust. It cannot sign others, so trusting it grants nothing more. */
final class SelfSignedCertificate {
    private static final Duration LIFE = Duration.ofDays(3650);

    private SelfSignedCertificate() {}

    static void write(TlsFiles files, String host, Instant now) throws IOException {
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
            generator.initialize(new ECGenParameterSpec("secp256r1"));
            KeyPair keys = generator.generateKeyPair();
            // The certificate is written last, so a pair that a crash left incomplete is created again.
            Files.deleteIfExists(files.certificate());
            writePem(files.key(), "PRIVATE KEY", keys.getPrivate().getEncoded(), "rw-------");
            writePem(files.certificate(), "CERTIFICATE", certificate(keys, host, now), "rw-r--r--");
        } catch (GeneralSecurityException | OperatorCreationException e) {
            throw new IOException("Cannot make a certificate: " + e.getMessage(), e);
        }
    }

    private static byte[] certificate(KeyPair keys, String host, Instant now)
            throws IOException, OperatorCreationException {
        X500Name name = new X500Name("CN=Millrace");
        GeneralName[] addresses = Stream.of("localhost", "127.0.0.1", "::1", host)
                .distinct()
                .map(address -> new GeneralName(
                        IPAddress.isValid(address) ? GeneralName.iPAddress : GeneralName.dNSName, address))
                .toArray(GeneralName[]::new);
        return new JcaX509v3CertificateBuilder(
                        name,
                        new BigInteger(127, new SecureRandom()),
                        Date.from(now.minus(Duration.ofDays(1))),
                        Date.from(now.plus(LIFE)),
                        name,
                        keys.getPublic())
                .addExtension(Extension.subjectAlternativeName, false, new GeneralNames(addresses))
                .addExtension(Extension.basicConstraints, true, new BasicConstraints(false))
                .addExtension(Extension.extendedKeyUsage, false, new ExtendedKeyUsage(KeyPurposeId.id_kp_serverAuth))
                .build(new JcaContentSignerBuilder("SHA256withECDSA").build(keys.getPrivate()))
                .getEncoded();
    }

    private static void writePem(Path file, String type, byte[] content, String permissions) throws IOException {
        Path temporary = file.resolveSibling(file.getFileName() + ".tmp");
        Files.deleteIfExists(temporary);
        Files.createFile(temporary, PrivateFiles.permissions(temporary, permissions));
        try (PemWriter out = new PemWriter(Files.newBufferedWriter(temporary, StandardOpenOption.SYNC))) {
            out.writeObject(new PemObject(type, content));
        }
        Files.move(temporary, file, StandardCopyOption.ATOMIC_MOVE, StandardCopyOption.REPLACE_EXISTING);
    }
}
