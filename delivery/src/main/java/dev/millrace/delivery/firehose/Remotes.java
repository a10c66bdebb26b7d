package dev.millrace.delivery.firehose;

import dev.millrace.base.Threads;
import dev.millrace.base.outbound.Addresses;
import dev.millrace.base.outbound.Outbound;
import dev.millrace.delivery.firehose.s3.Helpers;
import dev.millrace.delivery.functions.FunctionSettings;
import dev.millrace.delivery.functions.Functions;
import dev.millrace.delivery.jq.Jq;
import dev.millrace.delivery.remote.Endpoints;
import dev.millrace.delivery.remote.Owners;
import dev.millrace.delivery.remote.Reach;
import dev.millrace.delivery.remote.RemoteSettings;
import dev.millrace.delivery.remote.Secrets;
import dev.millrace.delivery.remote.Signer;
import dev.millrace.lake.OwnCredentials;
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
    private final Reach reach;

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
        reach = new Reach(
                outbound,
                new Endpoints(settings),
                new Secrets(settings, owners, outbound, signer, clock),
                signer,
                owners,
                realClock);
    }

    public Reach reach() {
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
