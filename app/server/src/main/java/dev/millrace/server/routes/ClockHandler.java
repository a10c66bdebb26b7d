package dev.millrace.server.routes;

import dev.millrace.base.PeriodicWork;
import dev.millrace.console.routing.OwnRoutes;
import dev.millrace.delivery.scheduling.Dispatcher;
import dev.millrace.store.Cluster;
import dev.millrace.store.ServiceClock;
import dev.millrace.store.Store;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.codec.Encoding;
import dev.millrace.wire.codec.Input;
import dev.millrace.wire.codec.Members;
import dev.millrace.wire.http.Request;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletionStage;

/** Moves service time forward, runs what fell due, and answers with the new time. */
public final class ClockHandler implements OwnRoutes.JsonHandler {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    private final ServiceClock clock;
    private final PeriodicWork housekeeping;
    private final Dispatcher deliveries;
    private final Cluster cluster;
    private final Cluster.Query<Boolean, Boolean> otherNodesHousekeeping;

    public ClockHandler(Store store, PeriodicWork housekeeping, Dispatcher deliveries) {
        this.deliveries = deliveries;
        this.clock = store.clock();
        this.housekeeping = housekeeping;
        this.cluster = store.cluster();
        otherNodesHousekeeping = cluster.registerQuery(
                "chores",
                Boolean.class,
                Boolean.class,
                asked -> housekeeping.runAfter(() -> {}).thenApply(done -> true));
    }

    @Override
    public CompletionStage<Members> answer(Request request) {
        return advanceBy(Encoding.JSON.decode(request.body(), ClockHandler::readStep))
                .thenApply(now -> out -> out.name("now").writeString(now.toString()));
    }

    public CompletionStage<Instant> advanceBy(Duration step) {
        return housekeeping
                .runAfter(() -> advance(step))
                .thenCompose(done -> otherNodesHousekeeping.askOthers(true, TIMEOUT))
                .thenCompose(done -> deliveries.runDue(job -> true, TIMEOUT))
                .thenApply(done -> clock.instant());
    }

    private void advance(Duration step) {
        try {
            clock.advance(step);
        } catch (IllegalArgumentException e) {
            throw AwsException.validation(e.getMessage() + ".");
        }
        cluster.awaitAllNodes();
    }

    private static Duration readStep(Input in) throws IOException {
        Duration step = null;
        in.beginStructure();
        for (String member; (member = in.nextMember()) != null; ) {
            if (!member.equals("advanceSeconds")) {
                throw AwsException.validation("Unknown member '" + member + "'. The clock takes advanceSeconds.");
            }
            step = Duration.ofMillis(Math.round(in.readDouble() * 1000));
        }
        if (step == null) {
            throw AwsException.validation("advanceSeconds is required.");
        }
        return step;
    }
}
