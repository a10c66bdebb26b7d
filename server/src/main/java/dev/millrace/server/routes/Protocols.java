package dev.millrace.server.routes;

import dev.millrace.lake.rest.CatalogProtocol;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.http.HttpHandler;
import dev.millrace.wire.http.Request;
import dev.millrace.wire.http.Response;
import dev.millrace.wire.rpc.Callers;
import io.netty.util.AsciiString;
import java.util.concurrent.CompletionStage;

/** Tells apart the protocols that share the port. */
public record Protocols(HttpHandler own, HttpHandler aws, HttpHandler catalog, HttpHandler s3) implements HttpHandler {
    private static final AsciiString TARGET = AsciiString.cached("x-amz-target");

    @Override
    public CompletionStage<Response> handle(Request request) {
        return handlerOf(request).handle(request);
    }

    @Override
    public Response refuse(Request request, AwsException error) {
        return handlerOf(request).refuse(request, error);
    }

    /** A bucket may be named "iceberg", so a signature counts for more than a path. */
    private HttpHandler handlerOf(Request request) {
        String uri = request.uri();
        if (uri.startsWith(OwnRoutes.PREFIX)) {
            return own;
        }
        if (request.header(TARGET) != null) {
            return aws;
        }
        if (Callers.isSignedFor("s3", request)) {
            return s3;
        }
        if (uri.startsWith(CatalogProtocol.PREFIX + "v1/")) {
            return catalog;
        }
        return uri.equals("/") || uri.startsWith("/?") || !request.isWellFormed() ? aws : s3;
    }
}
