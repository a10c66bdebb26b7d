package dev.millrace.acceptance.process;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import dev.millrace.acceptance.harness.TrustedCertificate;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.services.kinesis.KinesisAsyncClient;
import software.amazon.awssdk.services.kinesis.KinesisClient;

class TlsTest {
    private static final String PASSWORD = "password";

    @TempDir
    private Path directory;

    @Test
    void requireTlsRefusesPlainCallsOfBothHttpVersions() {
        try (Server server = Launch.on(directory).with("--require-tls").start()) {
            KinesisAsyncClient http2 = server.asyncKinesis(builder -> {});

            assertRefused("AccessDeniedException", server.kinesis()::listStreams)
                    .contains("requires TLS");
            assertThatThrownBy(http2.listStreams()::join).hasMessageContaining("requires TLS");
            assertThat(trusting(server, server.selfSignedCertificate())
                            .listStreams()
                            .streamNames())
                    .isEmpty();
        }
    }

    @Test
    void theSelfSignedCertificateStaysTrustedAcrossARestartAndItsKeyIsPrivate(@TempDir Path client) throws IOException {
        Path trusted = client.resolve("trusted.pem");
        try (Server first = Launch.on(directory).start()) {
            Files.copy(first.selfSignedCertificate(), trusted);
        }

        try (Server second = Launch.on(directory).start()) {
            assertThat(trusting(second, trusted).listStreams().streamNames()).isEmpty();
            assertThat(Files.getPosixFilePermissions(directory.resolve("tls/key.pem")))
                    .allMatch(permission -> permission.name().startsWith("OWNER_"));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"RSA", "EC"})
    void ownPemFilesAreServed(String algorithm) throws IOException, GeneralSecurityException {
        KeyStore own = generateKeys(algorithm);
        Path certificate = writePem("CERTIFICATE", own.getCertificate("own").getEncoded());
        Path key = writePem(
                "PRIVATE KEY", own.getKey("own", PASSWORD.toCharArray()).getEncoded());

        try (Server server = Launch.on(directory.resolve("data"))
                .with("--tls-cert", certificate)
                .with("--tls-key", key)
                .start()) {
            TestStream stream = TestStream.create(trusting(server, certificate), 1);
            stream.put("secret");

            assertThat(stream.readTexts()).containsExactly("secret");
            assertThat(server.selfSignedCertificate()).doesNotExist();
        }
    }

    @Test
    void aRenewedCertificateIsServedWithoutARestart() throws IOException, GeneralSecurityException {
        Path certificate = directory.resolve("CERTIFICATE.pem");
        renew();
        Path old = Files.copy(certificate, directory.resolve("old.pem"));

        try (Server server = Launch.on(directory.resolve("data"))
                .with("--tls-cert", certificate)
                .with("--tls-key", directory.resolve("PRIVATE KEY.pem"))
                .start()) {
            renew();

            eventually().until(() -> server.log().contains("Reloaded the certificate"));
            assertThat(trusting(server, certificate).listStreams().streamNames())
                    .isEmpty();
            assertThatThrownBy(trusting(server, old)::listStreams).hasMessageContaining("PKIX");
        }
    }

    private void renew() throws IOException, GeneralSecurityException {
        Files.deleteIfExists(directory.resolve("own.p12"));
        KeyStore own = generateKeys("EC");
        writePem("CERTIFICATE", own.getCertificate("own").getEncoded());
        writePem("PRIVATE KEY", own.getKey("own", PASSWORD.toCharArray()).getEncoded());
    }

    private static KinesisClient trusting(Server server, Path certificate) {
        return server.kinesis(builder -> builder.endpointOverride(server.tlsEndpoint())
                .httpClientBuilder(Apache5HttpClient.builder()
                        .tlsTrustManagersProvider(() -> TrustedCertificate.managers(certificate))));
    }

    private KeyStore generateKeys(String algorithm) throws IOException, GeneralSecurityException {
        Path store = directory.resolve("own.p12");
        List<String> command = new ArrayList<>(List.of(Program.ofJdk("keytool"), "-genkeypair", "-keyalg", algorithm));
        command.addAll(List.of("-alias", "own", "-dname", "CN=own", "-ext", "san=ip:127.0.0.1"));
        command.addAll(List.of("-keystore", store.toString(), "-storepass", PASSWORD));
        new Program(command, Map.of()).awaitExit().successfulOutput();
        return KeyStore.getInstance(store.toFile(), PASSWORD.toCharArray());
    }

    private Path writePem(String type, byte[] content) throws IOException {
        String base64 = Base64.getMimeEncoder().encodeToString(content);
        return Files.writeString(
                directory.resolve(type + ".pem"),
                "-----BEGIN " + type + "-----\n" + base64 + "\n-----END " + type + "-----\n");
    }
}
