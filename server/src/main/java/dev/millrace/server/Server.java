package dev.millrace.server;

import dev.millrace.base.PeriodicWork;
import dev.millrace.base.Threads;
import dev.millrace.server.routes.ClockRoute;
import dev.millrace.server.routes.FaultsRoute;
import dev.millrace.server.routes.OwnRoutes;
import dev.millrace.store.Store;
import dev.millrace.store.StoreException;
import dev.millrace.store.embedded.EmbeddedStore;
import dev.millrace.streams.KinesisService;
import dev.millrace.wire.http.HttpHandler;
import dev.millrace.wire.http.HttpServer;
import dev.millrace.wire.http.HttpSettings;
import dev.millrace.wire.rpc.AwsJsonProtocol;
import dev.millrace.wire.rpc.Callers;
import dev.millrace.wire.rpc.SameAccountOnly;
import io.netty.handler.codec.http.HttpMethod;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** A running Millrace. This is the one place where its parts are wired together. */
public final class Server implements AutoCloseable {
    private static final int CONTROL_THREADS = 8;
    private static final int MAX_QUEUED_CALLS = 20_000;

    // The newest is stopped first, so each part drains while those that it uses still run.
    private final Deque<Runnable> stops = new ArrayDeque<>();

    private final HttpServer http;
    private final Certificate certificate;

    /** Starts a server, and returns once it answers plain calls. */
    public Server(ServerSettings settings, InstantSource realClock) {
        try {
            Store store = EmbeddedStore.open(settings.data(), realClock);
            stops.push(store::close);

            certificate = new Certificate(settings, realClock);
            stops.push(() -> certificate.ready().exceptionally(failure -> null).join());

            int readThreads = Math.max(8, 2 * Runtime.getRuntime().availableProcessors());
            KinesisService kinesis = new KinesisService(
                    store, settings.kinesis(), pool("control", CONTROL_THREADS), pool("read", readThreads));
            PeriodicWork housekeeping = new PeriodicWork(kinesis.housekeeping());
            stops.push(housekeeping::close);

            AwsJsonProtocol aws = new AwsJsonProtocol(
                    List.of(kinesis.operations()), new Callers()::identify, List.of(new SameAccountOnly()));
            OwnRoutes routes = new OwnRoutes(aws, settings.testControls());
            routes.addHealth(certificate.ready());
            routes.addTestControl(HttpMethod.POST, "clock", new ClockRoute(store.clock(), housekeeping));
            FaultsRoute faults =
                    new FaultsRoute(kinesis.faults(), kinesis.operations().operationNames());
            routes.addTestControl(HttpMethod.POST, "faults", faults::set);
            routes.addTestControl(HttpMethod.GET, "faults", faults::report);

            http = listen(settings, realClock, certificate, routes);
            stops.push(http::close);
        } catch (RuntimeException e) {
            close();
            throw e instanceof StoreException ? new StartException(String.valueOf(e.getMessage()), e) : e;
        }
    }

    public int port() {
        return http.port();
    }

    /** Waits until TLS is served too. Making a self-signed certificate is slow enough to be done on the side. */
    public void awaitTls() {
        try {
            certificate.ready().join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof StartException cause ? cause : e;
        }
    }

    /** Answers the calls under way, and stops. */
    @Override
    public synchronized void close() {
        for (Runnable stop; (stop = stops.poll()) != null; ) {
            stop.run();
        }
    }

    private Executor pool(String job, int threads) {
        ExecutorService pool = new ThreadPoolExecutor(
                threads, threads, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>(MAX_QUEUED_CALLS), Threads.named(job));
        stops.push(() -> Threads.drain(pool));
        return pool;
    }

    private static HttpServer listen(
            ServerSettings settings, InstantSource realClock, Certificate certificate, HttpHandler handler) {
        InetSocketAddress address = settings.address();
        try {
            return new HttpServer(
                    HttpSettings.of(address, settings.requireTls()), realClock, certificate::context, handler);
        } catch (IOException e) {
            throw new StartException(
                    "Cannot listen on " + address.getHostString() + " port " + address.getPort() + ": "
                            + e.getMessage(),
                    e);
        }
    }
}
