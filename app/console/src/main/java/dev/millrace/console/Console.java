package dev.millrace.console;

import dev.millrace.access.Actor;
import dev.millrace.access.buckets.BucketAccess;
import dev.millrace.access.keys.EncryptingStore;
import dev.millrace.base.Reason;
import dev.millrace.base.json.Jackson;
import dev.millrace.companions.leases.LeaseService;
import dev.millrace.console.routing.OwnRoutes;
import dev.millrace.console.routing.Viewer;
import dev.millrace.console.status.DeliveryErrors;
import dev.millrace.console.status.DeliveryMonitor;
import dev.millrace.glue.registry.Schemas;
import dev.millrace.streams.KinesisService;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.auth.Refusal;
import dev.millrace.wire.codec.Members;
import dev.millrace.wire.http.Request;
import dev.millrace.wire.http.Response;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpMethod;
import java.io.IOException;
import java.io.PrintStream;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;

/** The console's routes, and the cost route, which it shares with scripts. What is under {@code console/} is not public. */
public final class Console {
    private static final String ACTION = "GetConsole";

    private final KinesisService kinesis;
    private final StreamViews streams;
    private final ApplicationViews applications;
    private final DeliveryViews deliveries;
    private final RecordBrowser records;
    private final Executor threads;

    private interface View {
        Object of(Viewer viewer, Query query) throws IOException;
    }

    /** Tasks may block on {@code threads}. */
    public Console(
            EncryptingStore store,
            KinesisService kinesis,
            DeliveryMonitor monitor,
            LeaseService leases,
            BucketAccess buckets,
            Schemas schemas,
            Executor threads) {

        Payloads payloads = new Payloads(schemas);
        this.kinesis = kinesis;
        this.threads = threads;
        streams = new StreamViews(kinesis.catalog(), kinesis.activities(), store.keys(), store.clock());
        applications = new ApplicationViews(leases, streams, store.logs(), store.clock());
        deliveries = new DeliveryViews(
                monitor, new DeliveryErrors(kinesis.catalog(), store.keys()), buckets, store.clock(), payloads);
        records = new RecordBrowser(kinesis.catalog(), store, payloads);
    }

    public void route(OwnRoutes own, MeteredCost cost) {
        Assets.pages(threads).forEach((path, page) -> own.addPage(HttpMethod.GET, path, ACTION, page));
        own.addPage(HttpMethod.GET, "console/streams", ACTION, pageOf((viewer, query) -> streams.overview(viewer)));
        own.addPage(HttpMethod.GET, "console/stream", ACTION, pageOf(streams::detail));
        own.addPage(
                HttpMethod.GET, "console/applications", ACTION, pageOf((viewer, query) -> applications.all(viewer)));
        own.addPage(HttpMethod.GET, "console/deliveries", ACTION, pageOf(deliveries::list));
        own.addPage(HttpMethod.GET, "console/letters", ACTION, pageOf(deliveries::letters));
        // This route only reads, but it is a POST because a cursor over many shards is too long for a URL.
        own.addPage(HttpMethod.POST, "console/records", ACTION, pageOf(records::read));
        own.add(HttpMethod.POST, "console/put", ACTION, caller -> request -> put(caller, request));
        own.addPage(HttpMethod.GET, "cost", "GetCost", pageOf((viewer, query) -> cost.of(viewer)));
    }

    /** The body is that of a PutRecord. */
    private CompletionStage<Members> put(Actor caller, Request request) {
        String region = Query.inAddressOf(request).scopeOf(caller).region();
        return kinesis.putRecordFor(caller.caller().in(region), request.body(), request.eventLoop());
    }

    private OwnRoutes.PageHandler pageOf(View view) {
        return (caller, request) -> {
            Query query =
                    request.method().equals(HttpMethod.POST) ? Query.inBodyOf(request) : Query.inAddressOf(request);
            return CompletableFuture.supplyAsync(() -> respond(request, view, new Viewer(caller), query), threads);
        };
    }

    private static Response respond(Request request, View view, Viewer viewer, Query query) {
        byte[] json;
        try {
            json = Jackson.mapper().writeValueAsBytes(view.of(viewer, query));
        } catch (IOException e) {
            Refusal.behind(e).ifPresent(refusal -> {
                throw refusal;
            });
            throw new AwsException(
                    502, "Unreadable", "It cannot be read: " + Reason.of(e).detail());
        }
        return request.respond(200, HttpHeaderValues.APPLICATION_JSON, body -> new PrintStream(body).writeBytes(json))
                .with(HttpHeaderNames.CACHE_CONTROL, HttpHeaderValues.NO_STORE);
    }
}
