package dev.millrace.server.routes;

import dev.millrace.access.Actor;
import dev.millrace.base.Arn;
import dev.millrace.delivery.scheduling.Dispatcher;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.codec.Encoding;
import dev.millrace.wire.codec.Input;
import dev.millrace.wire.codec.Members;
import dev.millrace.wire.http.Request;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletionStage;

/**
 * Makes deliveries try at once to deliver all that has been acknowledged, and reports those that could not. They are
 * those of the caller's account, or all for the operator's.
 */
public record FlushRoute(Dispatcher deliveries, Actor caller) implements OwnRoutes.Route {
    private static final double DEFAULT_SECONDS = 30;
    private static final double MAX_SECONDS = 3600;

    @Override
    public CompletionStage<Members> answer(Request request) {
        double seconds = request.body().isReadable()
                ? Encoding.JSON.decode(request.body(), FlushRoute::readSeconds)
                : DEFAULT_SECONDS;
        return deliveries
                .flush(this::isCallers, Duration.ofMillis(Math.round(seconds * 1000)))
                .thenApply(remaining -> out -> {
                    out.name("complete").writeBoolean(remaining.isEmpty());
                    out.name("remaining").beginList();
                    for (Dispatcher.Remainder remainder : remaining) {
                        out.beginStructure();
                        out.name("delivery").writeString(remainder.delivery());
                        out.name("reason").writeString(remainder.reason());
                        out.endStructure();
                    }
                    out.endList();
                });
    }

    /** A job is named by its delivery's ARN. */
    private boolean isCallers(String job) {
        return caller.isOf(caller.access().operatorAccount())
                || caller.isOf(Arn.parse(job).scope().account());
    }

    private static double readSeconds(Input in) throws IOException {
        double seconds = DEFAULT_SECONDS;
        in.beginStructure();
        for (String member; (member = in.nextMember()) != null; ) {
            if (!member.equals("timeoutSeconds")) {
                throw AwsException.validation("Unknown member '" + member + "'. A flush takes timeoutSeconds.");
            }
            seconds = in.readDouble();
        }
        if (seconds <= 0 || seconds > MAX_SECONDS) {
            throw AwsException.validation("timeoutSeconds must be above 0, and at most 3600.");
        }
        return seconds;
    }
}
