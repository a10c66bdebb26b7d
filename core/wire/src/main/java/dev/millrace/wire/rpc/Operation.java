package dev.millrace.wire.rpc;

import dev.millrace.wire.Caller;
import dev.millrace.wire.Permission;
import dev.millrace.wire.Resource;
import dev.millrace.wire.codec.Decoder;
import dev.millrace.wire.http.Response;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.function.BiFunction;

/**
 * One operation of a service. Its IAM action is the service's prefix and its name.
 *
 * @param decoder runs on the event loop, and checks the model's constraints
 * @param locator names what the call acts on. The handler is given that, so what is authorised is what is touched.
 */
public record Operation<Q, R extends Resource>(
        String name, Decoder<Q> decoder, BiFunction<Caller, Q, R> locator, Needs<Q, R> needs, Handler<Q, R> handler) {
    /** Makes an operation that needs only its own action on its resource, as nearly all do. */
    public Operation(String name, Decoder<Q> decoder, BiFunction<Caller, Q, R> locator, Handler<Q, R> handler) {
        this(name, decoder, locator, (own, resource, request) -> List.of(own), handler);
    }

    /** Lists the permissions that a call needs. It runs on the event loop. */
    @FunctionalInterface
    public interface Needs<Q, R> {
        List<Permission> of(Permission own, R resource, Q request);

        /**
         * For an operation that can tag the resource that it creates. A request with tags also needs {@code action}.
         */
        static <Q, R> Needs<Q, R> andToTag(String action) {
            return (own, resource, request) ->
                    own.conditionKeys().isEmpty() ? List.of(own) : List.of(own, own.withAction(action));
        }
    }

    /** Starts the work on the event loop, so it must not block. */
    @FunctionalInterface
    public interface Handler<Q, R> {
        CompletionStage<Response> handle(Call call, R resource, Q request);
    }

    Operation<Q, R> with(Needs<Q, R> changed) {
        return new Operation<>(name, decoder, locator, changed, handler);
    }
}
