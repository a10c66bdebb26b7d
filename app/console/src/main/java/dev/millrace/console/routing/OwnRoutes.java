package dev.millrace.console.routing;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.millrace.access.Access;
import dev.millrace.access.Actor;
import dev.millrace.access.keys.KeyException;
import dev.millrace.base.Futures;
import dev.millrace.base.Reason;
import dev.millrace.store.StoreException;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Permission;
import dev.millrace.wire.auth.AuthScheme;
import dev.millrace.wire.auth.ErrorDialect;
import dev.millrace.wire.auth.Refusal;
import dev.millrace.wire.codec.Encoding;
import dev.millrace.wire.codec.Members;
import dev.millrace.wire.http.HttpHandler;
import dev.millrace.wire.http.Request;
import dev.millrace.wire.http.Response;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves the routes under {@code /_millrace/}. Their errors are in JSON. */
public final class OwnRoutes implements HttpHandler {
    private static final Logger LOG = LoggerFactory.getLogger(OwnRoutes.class);
    public static final String PREFIX = "/_millrace/";
    public static final String HEALTH = "health";
    private static final AuthScheme AUTH_SCHEME = new AuthScheme(ErrorDialect.HTTP, "millrace");

    private final Access access;

    private final boolean testControls;
    private final Map<String, Map<HttpMethod, Function<Request, CompletionStage<Response>>>> routes = new HashMap<>();

    /** Called on an event loop. It fails with an {@link AwsException} to give an error. */
    public interface JsonHandler {
        CompletionStage<Members> answer(Request request);
    }

    /** As a {@link JsonHandler}, but with a response of any kind. */
    public interface PageHandler {
        CompletionStage<Response> serve(Actor caller, Request request);
    }

    public OwnRoutes(Access access, boolean testControls) {
        this.access = access;
        this.testControls = testControls;
    }

    /**
     * Adds a route for callers who are allowed {@code millrace:ACTION}. The handler must touch only the caller's
     * account.
     */
    public void add(HttpMethod method, String name, String action, Function<Actor, JsonHandler> route) {
        addPage(method, name, action, inJson(route));
    }

    /** As {@link #add}. */
    public void addPage(HttpMethod method, String name, String action, PageHandler page) {
        addGuarded(method, name, action, Actor::account, page);
    }

    /** Adds a route that affects every account, and so is only for the operator's account. */
    public void addTestControl(HttpMethod method, String name, String action, JsonHandler route) {
        addGuarded(method, name, action, caller -> access.operatorAccount(), inJson(caller -> {
            if (!testControls) {
                throw new AwsException(403, "Forbidden", "This route needs a server started with --test-controls.");
            }
            return route;
        }));
    }

    /** Adds a route that anyone may call. */
    public void addOpen(HttpMethod method, String name, JsonHandler route) {
        put(method, name, request -> inJson(route, request));
    }

    /** Whether a browser has opened the server's root address, and should be redirected to the console. */
    public static boolean isLanding(Request request) {
        return request.method().equals(HttpMethod.GET)
                && (request.uri().equals("/") || PREFIX.equals(request.uri() + "/"))
                && String.valueOf(request.header(HttpHeaderNames.ACCEPT)).contains("text/html");
    }

    private void addGuarded(
            HttpMethod method, String name, String action, Function<Actor, String> owner, PageHandler page) {
        put(method, name, request -> {
            Actor caller = access.of(access.identify(request, AUTH_SCHEME));
            Permission permission = Permission.on("millrace:" + action, "*", owner.apply(caller));
            caller.require(permission);
            return page.serve(caller, request)
                    .whenComplete((answer, failure) -> caller.report(
                            permission,
                            failure == null
                                    ? null
                                    : Futures.causeOf(failure).getClass().getSimpleName()));
        });
    }

    private void put(HttpMethod method, String name, Function<Request, CompletionStage<Response>> route) {
        routes.computeIfAbsent(PREFIX + name, path -> new LinkedHashMap<>()).put(method, route);
    }

    @Override
    public CompletionStage<Response> handle(Request request) {
        if (isLanding(request)) {
            return completedFuture(request.respond(302, HttpHeaderValues.TEXT_PLAIN, body -> {})
                    .with(HttpHeaderNames.LOCATION, PREFIX));
        }
        CompletionStage<Response> answer;
        try {
            answer = routeOf(request).apply(request);
        } catch (RuntimeException e) {
            answer = failedFuture(e);
        }
        return answer.exceptionally(failure -> refuse(request, asError(failure)));
    }

    private Function<Request, CompletionStage<Response>> routeOf(Request request) {
        Map<HttpMethod, Function<Request, CompletionStage<Response>>> byMethod =
                routes.get(new QueryStringDecoder(request.uri()).rawPath());
        if (byMethod == null) {
            throw new AwsException(404, "NotFound", "There is no such route.");
        }
        Function<Request, CompletionStage<Response>> route =
                byMethod.get(request.method().equals(HttpMethod.HEAD) ? HttpMethod.GET : request.method());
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
            return ErrorDialect.HTTP.word(refusal);
        }
        if (cause instanceof AwsException error) {
            return error;
        }
        if (cause instanceof RejectedExecutionException) {
            return new AwsException(503, "ServiceUnavailable", "The server has too much work queued.");
        }
        if (cause instanceof KeyException unusable) {
            return new AwsException(409, "Conflict", String.valueOf(unusable.getMessage()));
        }
        if (!(cause instanceof StoreException)) {
            LOG.error("A route failed", Reason.traceOf(cause));
        }
        return AwsException.internalFailure(Reason.of(cause).summary());
    }

    private static PageHandler inJson(Function<Actor, JsonHandler> route) {
        return (caller, request) -> inJson(route.apply(caller), request);
    }

    private static CompletionStage<Response> inJson(JsonHandler route, Request request) {
        return route.answer(request).thenApply(members -> json(request, 200, members));
    }

    private static Response json(Request request, int status, Members members) {
        return request.respond(status, HttpHeaderValues.APPLICATION_JSON, body -> Encoding.JSON.encode(body, members));
    }
}
