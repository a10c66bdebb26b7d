package dev.millrace.server.routes;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.millrace.access.Access;
import dev.millrace.access.Actor;
import dev.millrace.base.Futures;
import dev.millrace.store.StoreException;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Permission;
import dev.millrace.wire.auth.Dialect;
import dev.millrace.wire.auth.Door;
import dev.millrace.wire.auth.Refusal;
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
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves the routes under {@code /_millrace/}, in JSON. */
public final class OwnRoutes implements HttpHandler {
    private static final Logger LOG = LoggerFactory.getLogger(OwnRoutes.class);
    static final String PREFIX = "/_millrace/";
    public static final String HEALTH = "health";
    private static final Door DOOR = new Door(Dialect.HTTP, "millrace");

    private final Access access;

    private final boolean testControls;
    private final Map<String, Map<HttpMethod, Route>> routes = new HashMap<>();

    /** Called on an event loop. It fails with an {@link AwsException} to give an error. */
    public interface Route {
        CompletionStage<Members> answer(Request request);
    }

    public OwnRoutes(Access access, boolean testControls) {
        this.access = access;
        this.testControls = testControls;
    }

    /** Adds a route for callers who are allowed {@code millrace:ACTION}. It must keep to what is their account's. */
    public void add(HttpMethod method, String name, String action, Function<Actor, Route> route) {
        addGuarded(method, name, action, Actor::account, route);
    }

    /** Adds a route that affects every account, and so is only for the operator's. */
    public void addTestControl(HttpMethod method, String name, String action, Route route) {
        addGuarded(method, name, action, caller -> access.operatorAccount(), caller -> {
            if (!testControls) {
                throw new AwsException(403, "Forbidden", "This route needs a server started with --test-controls.");
            }
            return route;
        });
    }

    /** Adds a route that anyone may call. */
    public void addOpen(HttpMethod method, String name, Route route) {
        routes.computeIfAbsent(PREFIX + name, path -> new LinkedHashMap<>()).put(method, route);
    }

    private void addGuarded(
            HttpMethod method,
            String name,
            String action,
            Function<Actor, String> owner,
            Function<Actor, Route> route) {
        addOpen(method, name, request -> {
            Actor caller = access.of(access.identify(request, DOOR));
            Permission permission = Permission.on("millrace:" + action, "*", owner.apply(caller));
            caller.require(permission);
            return route.apply(caller)
                    .answer(request)
                    .whenComplete((answer, failure) -> caller.report(
                            permission,
                            failure == null
                                    ? null
                                    : Futures.causeOf(failure).getClass().getSimpleName()));
        });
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
        return json(request, error.status(), out -> out.name("message").writeString(error.getMessage()))
                .challenging();
    }

    private static AwsException asError(Throwable failure) {
        Throwable cause = Futures.causeOf(failure);
        if (cause instanceof Refusal refusal) {
            return Dialect.HTTP.word(refusal);
        }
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
