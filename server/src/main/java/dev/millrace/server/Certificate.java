package dev.millrace.server;

import dev.millrace.base.Threads;
import dev.millrace.wire.tls.TlsFiles;
import io.netty.handler.ssl.SslContext;
import java.io.IOException;
import java.time.InstantSource;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** The server's TLS certificate. Making and loading one are slow, so each is done on a thread of its own. */
final class Certificate {

    private static final Executor ON_THE_SIDE =
            task -> Threads.named("tls").newThread(task).start();

    private final CompletableFuture<Void> wanted = new CompletableFuture<>();
    private final CompletableFuture<SslContext> context;
    private final CompletableFuture<?> ready;

    Certificate(ServerSettings settings, InstantSource realClock) {
        CompletableFuture<TlsFiles> files = CompletableFuture.supplyAsync(() -> find(settings, realClock), ON_THE_SIDE);
        context = files.thenCombineAsync(wanted, (found, unused) -> load(found), ON_THE_SIDE);
        // Most servers never see a handshake. An operator who asks for TLS hears of a mistake at once.
        ready = settings.tls() != null || settings.requireTls() ? context() : files;
    }

    /** Completes once clients can be given the certificate to trust. */
    CompletableFuture<?> ready() {
        return ready;
    }

    CompletableFuture<SslContext> context() {
        wanted.complete(null);
        return context;
    }

    private static TlsFiles find(ServerSettings settings, InstantSource realClock) {
        try {
            return settings.tls() != null
                    ? settings.tls()
                    : TlsFiles.selfSigned(
                            settings.data().resolve("tls"), settings.address().getHostString(), realClock);
        } catch (IOException e) {
            throw new StartException("Cannot set up TLS: " + e.getMessage(), e);
        }
    }

    private static SslContext load(TlsFiles files) {
        try {
            return files.load();
        } catch (IOException e) {
            throw new StartException("Cannot set up TLS: " + e.getMessage(), e);
        }
    }
}
