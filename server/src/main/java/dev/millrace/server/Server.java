package dev.millrace.server;

import static java.util.Objects.requireNonNull;

import dev.millrace.base.PeriodicWork;
import dev.millrace.base.Threads;
import dev.millrace.delivery.channels.ChannelService;
import dev.millrace.delivery.channels.model.Channels;
import dev.millrace.delivery.engine.Checkpoints;
import dev.millrace.delivery.engine.Engine;
import dev.millrace.delivery.scheduling.Dispatcher;
import dev.millrace.delivery.scheduling.Scheduler;
import dev.millrace.lake.buckets.Buckets;
import dev.millrace.lake.buckets.LocalBuckets;
import dev.millrace.lake.buckets.S3Buckets;
import dev.millrace.lake.buckets.S3Settings;
import dev.millrace.lake.rest.CatalogProtocol;
import dev.millrace.lake.s3.S3Protocol;
import dev.millrace.lake.schemas.GlueService;
import dev.millrace.lake.schemas.Schemas;
import dev.millrace.lake.tables.Lake;
import dev.millrace.server.routes.ClockRoute;
import dev.millrace.server.routes.FaultsRoute;
import dev.millrace.server.routes.FlushRoute;
import dev.millrace.server.routes.HealthRoute;
import dev.millrace.server.routes.OwnRoutes;
import dev.millrace.server.routes.Protocols;
import dev.millrace.store.Store;
import dev.millrace.store.StoreException;
import dev.millrace.store.disk.LocalDisk;
import dev.millrace.streams.KinesisService;
import dev.millrace.wire.http.HttpHandler;
import dev.millrace.wire.http.HttpServer;
import dev.millrace.wire.http.HttpSettings;
import dev.millrace.wire.rpc.AwsJsonProtocol;
import dev.millrace.wire.rpc.Callers;
import dev.millrace.wire.rpc.SameAccountOnly;
import dev.millrace.wire.rpc.Service;
import io.netty.handler.codec.http.HttpMethod;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;

/** A running Millrace. This is the one place where its parts are wired together. */
public final class Server implements AutoCloseable {
    private static final int CONTROL_THREADS = 8;
    private static final int LAKE_THREADS = 8;
    private static final long HEAP_PER_DELIVERY = 256 << 20;
    private static final int MAX_QUEUED_CALLS = 20_000;

    // The newest is stopped first, so each part drains while those that it uses still run.
    private final Deque<Runnable> stops = new ArrayDeque<>();

    private final AtomicBoolean stopping = new AtomicBoolean();
    private final Lake lake;
    private final HttpServer http;
    private final Certificate certificate;

    /** Starts a server, and returns once it answers plain calls. */
    public Server(ServerSettings settings, InstantSource realClock) {
        try {
            Store store = Stores.open(settings, realClock);
            stops.push(store::close);
            certificate = new Certificate(settings, realClock);
            stops.push(() -> certificate.ready().exceptionally(failure -> null).join());
            S3Settings s3 = settings.delivery().s3();
            lake = new Lake(
                    store.state(),
                    s3 == null ? localBuckets(settings.data()) : new S3Buckets(s3),
                    settings.delivery().catalog(),
                    settings.data(),
                    store.clock());
            http = listen(settings, realClock, certificate, wire(settings, store));
            stops.push(http::close);
        } catch (RuntimeException e) {
            close();
            throw e instanceof StoreException ? new StartException(String.valueOf(e.getMessage()), e) : e;
        }
    }

    private static int readThreadCount(ServerSettings settings) {
        // On Kafka a read mostly waits, and for seconds if its partition has no leader or its shard is being closed.
        int wanted = (settings.kafka() == null ? 2 : 16) * Runtime.getRuntime().availableProcessors();
        // Each may go past the budget for replies by the largest record, in base64.
        long affordable = Runtime.getRuntime().maxMemory() / (32 << 20);
        return (int) Math.max(8, Math.min(wanted, affordable));
    }

    private HttpHandler wire(ServerSettings settings, Store store) {
        Executor controlThreads = pool("control", CONTROL_THREADS);
        Executor readThreads = pool("read", readThreadCount(settings));
        Executor lakeThreads = pool("lake", LAKE_THREADS);
        Checkpoints checkpoints = new Checkpoints(store);
        Channels channels = new Channels(store, checkpoints);
        KinesisService kinesis = new KinesisService(store, settings.kinesis(), channels, controlThreads, readThreads);
        List<PeriodicWork.Job> chores = new ArrayList<>(kinesis.housekeeping());

        S3Settings s3 = settings.delivery().s3();

        Schemas schemas = new Schemas(store.state());
        Engine engine =
                new Engine(store, kinesis.catalog(), checkpoints, readThreads, Engine.BATCH_BYTES, stopping::get);
        ChannelService channelService = new ChannelService(
                engine, channels, lake, schemas, settings.delivery().longestWait());
        Scheduler scheduler = new Scheduler(channelService, store.cluster(), deliveryPool(), store.clock());
        Dispatcher deliveries = new Dispatcher(scheduler, store.state(), store.cluster(), store.clock());
        // This comes before the deliveries are drained, and so ends their calls to a service that hangs.
        stops.push(lake.buckets()::close);
        channelService.route(kinesis, deliveries, settings.kinesis().transitionTime());
        // The other chores may wait long for the store, and must not hold up a delivery.
        stops.push(new PeriodicWork(List.of(new PeriodicWork.Job(Duration.ofMillis(500), scheduler::tick)))::close);

        HttpHandler s3Protocol;
        if (lake.buckets() instanceof LocalBuckets local) {
            S3Protocol served = new S3Protocol(local, store.clock(), lakeThreads);
            chores.add(new PeriodicWork.Job(Duration.ofMinutes(10), served::expireUploads));
            s3Protocol = served;
        } else {
            s3Protocol = S3Protocol.referringTo(requireNonNull(s3).endpoint());
        }
        PeriodicWork housekeeping = new PeriodicWork(chores);
        stops.push(housekeeping::close);
        if (settings.kafka() != null) {
            stops.push(new PeriodicWork(kinesis.sharing())::close);
        }

        OwnRoutes own = new OwnRoutes(settings.testControls());
        own.add(HttpMethod.GET, "health", new HealthRoute(certificate.ready(), store.cluster()));
        own.add(HttpMethod.POST, "flush", new FlushRoute(deliveries));
        own.addTestControl(HttpMethod.POST, "clock", new ClockRoute(store, housekeeping, deliveries));
        FaultsRoute faults = new FaultsRoute(
                kinesis.faults(), kinesis.operations().operationNames(), store.cluster(), settings.testControls());
        own.addTestControl(HttpMethod.POST, "faults", faults::set);
        own.addTestControl(HttpMethod.GET, "faults", faults::report);
        List<Service> services =
                List.of(kinesis.operations(), GlueService.operations(schemas, store.clock(), controlThreads));
        return new Protocols(
                own,
                new AwsJsonProtocol(services, new Callers()::identify, List.of(new SameAccountOnly())),
                new CatalogProtocol(lake, s3, lakeThreads),
                s3Protocol);
    }

    private static Buckets localBuckets(Path data) {
        Path root = data.toAbsolutePath().normalize().resolve("buckets");
        try {
            return new LocalBuckets(new LocalDisk(), root);
        } catch (IOException e) {
            throw new StoreException("Cannot open " + root, e);
        }
    }

    private Executor deliveryPool() {
        return pool("delivery", (int)
                Math.max(2, Math.min(16, Runtime.getRuntime().maxMemory() / HEAP_PER_DELIVERY)));
    }

    public Lake lake() {
        return lake;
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
        stopping.set(true);
        Runnable stop = stops.poll();
        if (stop != null) {
            try {
                stop.run();
            } finally {
                close();
            }
        }
    }

    private Executor pool(String job, int threads) {
        ExecutorService pool = Threads.pool(job, threads, MAX_QUEUED_CALLS);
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
