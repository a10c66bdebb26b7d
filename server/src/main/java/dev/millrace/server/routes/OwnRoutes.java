package dev.millrace.server.routes;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.millrace.base.Futures;
import dev.millrace.store.StoreException;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.codec.Encoding;
import dev.millrace.wire.codec.Members;
import dev.millrace.wire.http.HttpHandler;
import dev.millrace.wire.http.Request;
import dev.millrace.wire.http.Response;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves the routes under {@code /_millrace/}, in JSON. */
public final class OwnRoutes implements HttpHandler {
    private static final Logger LOG = LoggerFactory.getLogger(OwnRoutes.class);
    static final String PREFIX = "/_millrace/";

    private final boolean testControls;
    private final Map<String, Map<HttpMethod, Route>> routes = new HashMap<>();

    /** Called on an event loop. It fails with an {@link AwsException} to give an error. */
    public interface Route {
        CompletionStage<Members> answer(Request request);
    }

    public OwnRoutes(boolean testControls) {

        this.testControls = testControls;
    }

    public void addTestControl(HttpMethod method, String name, Route route) {
        add(method, name, request -> {
            if (!testControls) {
                throw new AwsException(403, "Forbidden", "This route needs a server started with --test-controls.");
            }
            return route.answer(request);
        });
    }

    public void add(HttpMethod method, String name, Route route) {
        routes.computeIfAbsent(PREFIX + name, path -> new LinkedHashMap<>()).put(method, route);
    }

    @Override
    public CompletionStage<Response> handle(Request request) {

        CompletionStage<Members> answer;
        try {
            answer = routeOf(request).answer(request);
        } catch (RuntimeException e) {
            answer = failedFuture(e);
        }
        return answer.handle((members, failure) ->
                failure == null ? json(request, 200, members) : refuse(request, asError(failure)));
    }

    private Route routeOf(Request request) {
        Map<HttpMethod, Route> byMethod = routes.get(new QueryStringDecoder(request.uri()).rawPath());
        if (byMethod == null) {
            throw new AwsException(404, "NotFound", "There is no such route.");
        }
        Route route = byMethod.get(request.method().equals(HttpMethod.HEAD) ? HttpMethod.GET : request.method());
        if (route == null) {
            throw new AwsException(405, "MethodNotAllowed", "This route takes " + byMethod.keySet() + ".");
        }
        return route;
    }

    @Override
    public Response refuse(Request request, AwsException error) {
        return json(request, error.status(), out -> out.name("message").writeString(error.getMessage()));
    }

    private static AwsException asError(Throwable failure) {
        Throwable cause = Futures.causeOf(failure);
        if (cause instanceof AwsException error) {
            return error;
        }
        if (!(cause instanceof StoreException)) {
            LOG.error("A route failed", cause);
        }
        return AwsException.internalFailure(String.valueOf(cause.getMessage()));
    }

    private static Response json(Request request, int status, Members members) {
        return request.respond(status, HttpHeaderValues.APPLICATION_JSON, body -> Encoding.JSON.encode(body, members));
    }
}
