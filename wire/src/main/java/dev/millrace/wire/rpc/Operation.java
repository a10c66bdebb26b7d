package dev.millrace.wire.rpc;

import dev.millrace.wire.Caller;
import dev.millrace.wire.Resource;
import dev.millrace.wire.codec.Decoder;
import dev.millrace.wire.http.Response;
import java.util.concurrent.CompletionStage;
import java.util.function.BiFunction;

/**
 * One operation of a service. Its IAM action is the service's prefix and its name.
 *
 * @param decoder runs on the event loop, and checks the model's constraints
 * @param locator names what the call acts on. The handler is given that, so what is authorised is what is touched.
 */
public record Operation<Q, R extends Resource>(
        String name, Decoder<Q> decoder, BiFunction<Caller, Q, R> locator, Handler<Q, R> handler) {

    /** Starts the work on the event loop, so it must not block. */
    @FunctionalInterface
    public interface Handler<Q, R> {
        CompletionStage<Response> handle(Call call, R resource, Q request);
    }
}
