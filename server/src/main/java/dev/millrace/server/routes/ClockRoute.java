package dev.millrace.server.routes;

import dev.millrace.base.PeriodicWork;
import dev.millrace.delivery.scheduling.Scheduler;
import dev.millrace.store.ServiceClock;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.codec.Encoding;
import dev.millrace.wire.codec.Input;
import dev.millrace.wire.codec.Members;
import dev.millrace.wire.http.Request;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletionStage;

/** Moves service time forward, runs what fell due, and answers with the new time. */
public final class ClockRoute implements OwnRoutes.Route {
    private static final Duration DELIVERY_PATIENCE = Duration.ofSeconds(30);

    private final ServiceClock clock;
    private final PeriodicWork housekeeping;
    private final Scheduler deliveries;

    public ClockRoute(ServiceClock clock, PeriodicWork housekeeping, Scheduler deliveries) {
        this.deliveries = deliveries;
        this.clock = clock;
        this.housekeeping = housekeeping;
    }

    @Override
    public CompletionStage<Members> answer(Request request) {
        Duration step = Encoding.JSON.decode(request.body(), ClockRoute::readStep);
        return housekeeping
                .runAfter(() -> advance(step))
                .thenCompose(done -> deliveries.runAllDue(DELIVERY_PATIENCE))
                .thenApply(done ->
                        out -> out.name("now").writeString(clock.instant().toString()));
    }

    private void advance(Duration step) {
        try {
            clock.advance(step);
        } catch (IllegalArgumentException e) {
            throw AwsException.validation(e.getMessage() + ".");
        }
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
