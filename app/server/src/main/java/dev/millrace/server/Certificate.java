package dev.millrace.server;

import dev.millrace.base.FileWatch;
import dev.millrace.base.Threads;
import dev.millrace.wire.tls.TlsFiles;
import io.netty.handler.ssl.SslContext;
import java.io.IOException;
import java.time.InstantSource;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The server's TLS certificate. Making and loading one are slow, so each is done on a thread of its own. */
final class Certificate {

    private static final Executor ON_THE_SIDE =
            task -> Threads.named("tls").newThread(task).start();

    private static final Logger LOG = LoggerFactory.getLogger(Certificate.class);

    // Used first by the thread that loads the certificate, and then by the thread that refreshes it.
    private final FileWatch watch = new FileWatch();
    private final CompletableFuture<TlsFiles> files;
    private final CompletableFuture<Void> wanted = new CompletableFuture<>();

    private final CompletableFuture<?> ready;
    private volatile CompletableFuture<SslContext> context;

    Certificate(ServerSettings settings, InstantSource realClock) {
        files = CompletableFuture.supplyAsync(() -> find(settings, realClock), ON_THE_SIDE);
        context = files.thenCombineAsync(wanted, (found, unused) -> load(found), ON_THE_SIDE);
        // Loading is lazy, because most servers never see a handshake. If the operator has asked for TLS, it is eager,
        // so that errors show at start-up.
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

    /** Reloads the files for new connections if they have changed, and returns whether they had. */
    boolean refresh() {
        if (context.isDone() && watch.hasChanged()) {
            try {
                context = CompletableFuture.completedFuture(load(files.join()));
                return true;
            } catch (StartException e) {
                LOG.error("The certificate stays as it was. {}", e.getMessage());
            }
        }
        return false;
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

    private SslContext load(TlsFiles found) {
        watch.noting(found.certificate());
        watch.noting(found.key());
        try {
            return found.load();
        } catch (IOException e) {
            throw new StartException("Cannot set up TLS: " + e.getMessage(), e);
        }
    }
}
