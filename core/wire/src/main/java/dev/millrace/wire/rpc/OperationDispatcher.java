package dev.millrace.wire.rpc;

import dev.millrace.base.Futures;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Permission;
import dev.millrace.wire.Resource;
import dev.millrace.wire.auth.AuthScheme;
import dev.millrace.wire.auth.ErrorDialect;
import dev.millrace.wire.auth.Guard;
import dev.millrace.wire.auth.Refusal;
import dev.millrace.wire.codec.Encoding;
import dev.millrace.wire.http.Request;
import dev.millrace.wire.http.Response;
import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;

/**
 * Runs the calls of one operation for any protocol. It decodes the request, locates the resource, authorizes the call,
 * and then runs the interceptors and the handler.
 */
record OperationDispatcher(
        Service.Definition service,
        Operation<?, ?> operation,
        String action,
        Guard guard,
        AuthScheme authScheme,
        boolean reported) {
    /** Returns a dispatcher for each operation. */
    static List<OperationDispatcher> allOf(Service service, Guard guard, ErrorDialect dialect) {
        Service.Definition definition = service.definition();
        AuthScheme authScheme = new AuthScheme(dialect, service.signingName());
        return service.operations().stream()
                .map(operation -> {
                    String action = definition.iamPrefix() + ":" + operation.name();
                    return new OperationDispatcher(
                            definition, operation, action, guard, authScheme, guard.isReported(action));
                })
                .toList();
    }

    Caller identify(Request request) {
        return guard.identify(request, authScheme);
    }

    CompletionStage<Response> dispatch(Call call, Encoding encoding, ByteBuf document) {
        return dispatch(operation, call, encoding, document);
    }

    private <Q, R extends Resource> CompletionStage<Response> dispatch(
            Operation<Q, R> typed, Call call, Encoding encoding, ByteBuf document) {
        Q input = encoding.decode(document, typed.decoder());
        R resource = typed.locator().apply(call.caller(), input);
        Permission own = Permission.on(action, resource.arn()).withConditionKeys(RequestTags.of(input));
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
                ? authScheme.dialect().word(refusal)
                : service.errors().apply(cause);
    }
}
