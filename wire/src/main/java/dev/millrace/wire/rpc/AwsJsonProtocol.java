package dev.millrace.wire.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.millrace.base.Futures;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Resource;
import dev.millrace.wire.codec.Encoding;
import dev.millrace.wire.http.HttpHandler;
import dev.millrace.wire.http.Request;
import dev.millrace.wire.http.Response;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.util.AsciiString;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** AWS's JSON protocol: finds the operation that a request names, decodes the call, and words its errors. */
public final class AwsJsonProtocol implements HttpHandler {

    private static final AsciiString TARGET = AsciiString.cached("x-amz-target");

    private final Function<Request, Caller> callers;
    private final Map<String, String> refusedOperations = new HashMap<>();
    private final Map<String, Route> routes = new HashMap<>();

    private record Route(
            Service.Definition service, Operation<?, ?> operation, String action, List<Interceptor> interceptors) {}

    /** The interceptors see each call in the order given. */
    public AwsJsonProtocol(List<Service> services, Function<Request, Caller> callers, List<Interceptor> interceptors) {
        this.callers = callers;

        for (Service service : services) {
            Service.Definition definition = service.definition();
            List<Interceptor> all = Stream.concat(interceptors.stream(), definition.interceptors().stream())
                    .toList();
            service.refused().forEach(name -> refusedOperations.put(definition.targetPrefix() + "." + name, name));
            for (Operation<?, ?> operation : service.operations()) {
                routes.put(
                        definition.targetPrefix() + "." + operation.name(),
                        new Route(definition, operation, definition.iamPrefix() + ":" + operation.name(), all));
            }
        }
    }

    @Override
    public CompletionStage<Response> handle(Request request) {
        String target = request.header(TARGET);
        Route route = target == null || !request.method().equals(HttpMethod.POST) ? null : routes.get(target);
        if (route == null) {
            return completedFuture(refuse(request, unknownOperation(request, target)));
        }
        CompletionStage<Response> answer;
        try {
            answer = invoke(request, route, route.operation());
        } catch (RuntimeException e) {
            answer = failedFuture(e);
        }
        return answer.handle((response, failure) ->
                failure == null ? RequestIds.stamp(response) : refuse(request, asAwsError(route, failure)));
    }

    private <Q, R extends Resource> CompletionStage<Response> invoke(
            Request request, Route route, Operation<Q, R> operation) {
        Encoding encoding = encodingOf(request)
                .orElseThrow(() -> new AwsException(
                        404,
                        "UnknownOperationException",
                        "Content-Type must be " + Encoding.JSON.contentType() + " or " + Encoding.CBOR.contentType()
                                + "."));
        Call call = new Call(request, encoding, callers.apply(request), operation.name());
        Q input = encoding.decode(request.body(), operation.decoder());
        R resource = operation.locator().apply(call.caller(), input);
        return proceed(0, call, route, resource, () -> operation.handler().handle(call, resource, input));
    }

    private static CompletionStage<Response> proceed(
            int next, Call call, Route route, Resource resource, Supplier<CompletionStage<Response>> handler) {
        return next == route.interceptors().size()
                ? handler.get()
                : route.interceptors()
                        .get(next)
                        .intercept(
                                call,
                                route.action(),
                                resource,
                                () -> proceed(next + 1, call, route, resource, handler));
    }

    /** Every error, of any status, is in the request's encoding: SDKs hide the cause of one that they cannot parse. */
    @Override
    public Response refuse(Request request, AwsException error) {
        Encoding encoding = encodingOf(request).orElse(Encoding.JSON);
        Response response = request.respond(
                error.status(),
                encoding.contentType(),
                body -> encoding.encode(body, out -> {
                    out.name("__type").writeString(error.type());
                    // Going through bytes replaces any half of a surrogate pair that the message echoes, which CBOR
                    // refuses.
                    out.name("message").writeUtf8(UTF_8.encode(error.getMessage()));
                }));
        return RequestIds.stamp(response.with("x-amzn-ErrorType", error.type()));
    }

    private static Optional<Encoding> encodingOf(Request request) {
        return Encoding.ofContentType(request.header(HttpHeaderNames.CONTENT_TYPE));
    }

    private AwsException unknownOperation(Request request, @Nullable String target) {
        if (target == null || !request.method().equals(HttpMethod.POST)) {
            return new AwsException(404, "UnknownOperationException", "A call is a POST with an X-Amz-Target header.");
        }
        return refusedOperations.containsKey(target)
                ? AwsException.client(
                        "UnsupportedOperationException",
                        refusedOperations.get(target) + " is not supported by Millrace.")
                : AwsException.client("UnknownOperationException", "This server has no operation " + target + ".");
    }

    private static AwsException asAwsError(Route route, Throwable failure) {
        return route.service().errors().apply(Futures.causeOf(failure));
    }
}
