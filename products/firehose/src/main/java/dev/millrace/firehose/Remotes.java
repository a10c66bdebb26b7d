package dev.millrace.firehose;

import dev.millrace.base.Threads;
import dev.millrace.firehose.jq.Jq;
import dev.millrace.firehose.s3.Helpers;
import dev.millrace.outbound.OutboundClients;
import dev.millrace.outbound.auth.OwnCredentials;
import dev.millrace.outbound.auth.Signer;
import dev.millrace.outbound.endpoints.Endpoints;
import dev.millrace.outbound.endpoints.Owners;
import dev.millrace.outbound.endpoints.RemoteSettings;
import dev.millrace.outbound.endpoints.Secrets;
import dev.millrace.outbound.functions.FunctionSettings;
import dev.millrace.outbound.functions.Functions;
import dev.millrace.outbound.http.Addresses;
import dev.millrace.outbound.http.Outbound;
import java.time.InstantSource;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** What deliveries use to reach beyond this process, and the threads that wait for it. Closing it fails the calls under way. */
public final class Remotes implements AutoCloseable {
    private final Outbound outbound = new Outbound(Addresses.Resolver.SYSTEM);
    private final OwnCredentials credentials;
    private final Jq jq;
    private final ExecutorService callThreads = Executors.newCachedThreadPool(Threads.named("function"));
    private final Helpers helpers = new Helpers();
    private final Functions functions;
    private final OutboundClients reach;

    public Remotes(
            FunctionSettings hosts,
            RemoteSettings settings,
            Owners owners,
            OwnCredentials credentials,
            Jq jq,
            InstantSource clock,
            InstantSource realClock) {
        this.jq = jq;
        this.credentials = credentials;
        Signer signer = new Signer(credentials);
        functions = new Functions(hosts, owners, outbound::send, signer, callThreads);
        reach = new OutboundClients(
                outbound,
                new Endpoints(settings),
                new Secrets(settings, owners, outbound, signer, clock),
                signer,
                owners,
                realClock);
    }

    public OutboundClients reach() {
        return reach;
    }

    public OwnCredentials credentials() {
        return credentials;
    }

    public Helpers helpers() {
        return helpers;
    }

    public Functions functions() {
        return functions;
    }

    public Jq jq() {
        return jq;
    }

    @Override
    public void close() {
        outbound.close();
        jq.close();
        helpers.close();
        Threads.drain(callThreads);
    }
}
