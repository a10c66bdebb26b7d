package dev.millrace.wire.tls;

import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.InstantSource;

/** A certificate chain and its private key, as PEM files. */
public record TlsFiles(Path certificate, Path key) {

    /** Returns the self-signed pair in a directory, and makes it first if it is absent. */
    public static TlsFiles selfSigned(Path directory, String host, InstantSource realClock) throws IOException {
        TlsFiles files = new TlsFiles(directory.resolve("cert.pem"), directory.resolve("key.pem"));
        if (!files.exist()) {
            // Nodes of a cluster may share a directory, and start together.
            try (FileChannel turn = FileChannel.open(
                    Files.createDirectories(directory).resolve("lock"),
                    StandardOpenOption.CREATE,
                    StandardOpenOption.WRITE)) {
                turn.lock();
                if (!files.exist()) {
                    SelfSignedCertificate.write(files, host, realClock.instant());
                }
            }
        }
        return files;
    }

    private boolean exist() {
        return Files.exists(certificate) && Files.exists(key);
    }

    /** Reads the files into a context that offers HTTP/2 and HTTP/1.1 by ALPN. */
    public SslContext load() throws IOException {
        try (InputStream chainPem = Files.newInputStream(certificate);
                InputStream keyPem = Files.newInputStream(key)) {
            return SslContextBuilder.forServer(chainPem, keyPem)
                    .sslProvider(SslProvider.JDK)
                    .applicationProtocolConfig(new ApplicationProtocolConfig(
                            ApplicationProtocolConfig.Protocol.ALPN,
                            ApplicationProtocolConfig.SelectorFailureBehavior.NO_ADVERTISE,
                            ApplicationProtocolConfig.SelectedListenerFailureBehavior.ACCEPT,
                            ApplicationProtocolNames.HTTP_2,
                            ApplicationProtocolNames.HTTP_1_1))
                    .build();
        } catch (NoSuchFileException e) {
            throw new IOException("The TLS file " + e.getFile() + " does not exist", e);
        } catch (IllegalArgumentException e) {
            throw new IOException("Cannot use " + certificate + " and " + key + " for TLS: " + e.getMessage(), e);
        }
    }
}
