package dev.millrace.wire.rpc;

import dev.millrace.base.Futures;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Permission;
import dev.millrace.wire.Resource;
import dev.millrace.wire.auth.AuthScheme;
import dev.millrace.wire.auth.Dialect;
import dev.millrace.wire.auth.Guard;
import dev.millrace.wire.auth.Refusal;
import dev.millrace.wire.codec.Encoding;
import dev.millrace.wire.http.Request;
import dev.millrace.wire.http.Response;
import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;

/** The way from a call to its handler, whichever protocol carried it: decoding, locating, the guard, then the interceptors. */
record Route(
        Service.Definition service,
        Operation<?, ?> operation,
        String action,
        Guard guard,
        AuthScheme door,
        boolean reported) {
    /** Returns a route for each operation. */
    static List<Route> allOf(Service service, Guard guard, Dialect dialect) {
        Service.Definition definition = service.definition();
        AuthScheme door = new AuthScheme(dialect, service.signingName());
        return service.operations().stream()
                .map(operation -> {
                    String action = definition.iamPrefix() + ":" + operation.name();
                    return new Route(definition, operation, action, guard, door, guard.isReported(action));
                })
                .toList();
    }

    Caller identify(Request request) {
        return guard.identify(request, door);
    }

    CompletionStage<Response> follow(Call call, Encoding encoding, ByteBuf document) {
        return follow(operation, call, encoding, document);
    }

    private <Q, R extends Resource> CompletionStage<Response> follow(
            Operation<Q, R> typed, Call call, Encoding encoding, ByteBuf document) {
        Q input = encoding.decode(document, typed.decoder());
        R resource = typed.locator().apply(call.caller(), input);
        Permission own = Permission.on(action, resource.arn()).withFacts(RequestTags.of(input));
        typed.needs().of(own, resource, input).forEach(needed -> guard.require(call.caller(), needed));
        CompletionStage<Response> answer =
                proceed(0, call, resource, () -> typed.handler().handle(call, resource, input));
        return !reported
                ? answer
                : answer.handle((response, failure) -> {
                    AwsException error = failure == null ? null : asAwsError(failure);
                    guard.report(call.caller(), own, error == null ? null : error.type());
                    if (error != null) {
                        throw error;
                    }
                    return response;
                });
    }

    private CompletionStage<Response> proceed(
            int next, Call call, Resource resource, Supplier<CompletionStage<Response>> handler) {
        List<Interceptor> interceptors = service.interceptors();
        return next == interceptors.size()
                ? handler.get()
                : interceptors.get(next).intercept(call, resource, () -> proceed(next + 1, call, resource, handler));
    }

    AwsException asAwsError(Throwable failure) {
        Throwable cause = Futures.causeOf(failure);
        return cause instanceof Refusal refusal
                ? door.dialect().word(refusal)
                : service.errors().apply(cause);
    }
}
