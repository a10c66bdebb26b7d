package dev.millrace.server.routes;

import dev.millrace.console.routing.OwnRoutes;
import dev.millrace.store.Cluster;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.codec.Members;
import dev.millrace.wire.http.Request;
import java.util.concurrent.CompletionStage;

/** Answers once {@code ready} has completed: with 200, or with 503 and the reason why this node cannot serve. */
public record HealthHandler(CompletionStage<?> ready, Cluster cluster) implements OwnRoutes.JsonHandler {
    @Override
    public CompletionStage<Members> answer(Request request) {
        return ready.thenApply(done -> {
            cluster.outage().ifPresent(reason -> {
                throw new AwsException(503, "ServiceUnavailable", reason);
            });
            return out -> out.name("status").writeString("ok");
        });
    }
}
