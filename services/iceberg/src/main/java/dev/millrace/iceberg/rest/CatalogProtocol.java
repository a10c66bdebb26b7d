package dev.millrace.iceberg.rest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.access.Access;
import dev.millrace.access.Actor;
import dev.millrace.iceberg.catalog.Catalogs;
import dev.millrace.objects.s3.S3Settings;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.auth.AuthScheme;
import dev.millrace.wire.auth.ErrorDialect;
import dev.millrace.wire.auth.Refusal;
import dev.millrace.wire.codec.Encoding;
import dev.millrace.wire.http.HttpHandler;
import dev.millrace.wire.http.Request;
import dev.millrace.wire.http.Response;
import io.netty.buffer.ByteBufUtil;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Serves Iceberg's REST catalog under {@link #PREFIX}. None of Iceberg is loaded before the first call. */
public final class CatalogProtocol implements HttpHandler {
    public static final String PREFIX = "/iceberg/";

    // Engines sign as for the catalog of S3 Tables or of Glue, or by default as for API Gateway.
    private static final AuthScheme AUTH_SCHEME = new AuthScheme(ErrorDialect.HTTP, "s3tables", "glue", "execute-api");

    private final Catalogs catalogs;
    private final Access access;
    private final @Nullable S3Settings s3;
    private final Executor workers;
    private @Nullable CatalogEndpoints endpoints;

    /** {@code s3} is null if the buckets are local. The workers may be blocked. */
    public CatalogProtocol(Catalogs catalogs, Access access, @Nullable S3Settings s3, Executor workers) {
        this.catalogs = catalogs;
        this.access = access;
        this.s3 = s3;
        this.workers = workers;
    }

    @Override
    public CompletionStage<Response> handle(Request request) {
        try {
            CatalogCall call = read(request);
            return CompletableFuture.supplyAsync(() -> answer(request, call), workers);
        } catch (Refusal e) {
            return CompletableFuture.completedFuture(refuse(request, ErrorDialect.HTTP.word(e)));
        } catch (AwsException e) {
            return CompletableFuture.completedFuture(refuse(request, e));
        } catch (RejectedExecutionException e) {
            AwsException busy =
                    new AwsException(503, "ServiceUnavailableException", "The server has too much work queued");
            return CompletableFuture.completedFuture(refuse(request, busy));
        }
    }

    @Override
    public Response refuse(Request request, AwsException error) {
        return request.respond(
                        error.status(),
                        HttpHeaderValues.APPLICATION_JSON,
                        body -> Encoding.JSON.encode(body, out -> {
                            out.name("error").beginStructure();
                            out.name("message").writeUtf8(UTF_8.encode(error.getMessage()));
                            out.name("type").writeString(error.type());
                            out.name("code").writeLong(error.status());
                            out.endStructure();
                        }))
                .challenging();
    }

    private CatalogCall read(Request request) {
        Actor caller = access.of(access.identify(request, AUTH_SCHEME));
        if (catalogs.external() != null) {
            throw new AwsException(
                    404,
                    "NoSuchWarehouseException",
                    "This server's tables are in the catalog at " + catalogs.external());
        }
        // A web page can make a browser send any other type without asking.
        String type = requireNonNullElse(request.header(HttpHeaderNames.CONTENT_TYPE), "");
        if (request.method().equals(HttpMethod.POST)
                && !type.toLowerCase(Locale.ROOT).startsWith("application/json")) {
            throw new AwsException(415, "BadRequestException", "Content-Type must be application/json");
        }
        try {
            QueryStringDecoder uri = new QueryStringDecoder(request.uri());
            List<String> path = Stream.of(
                            uri.rawPath().substring(PREFIX.length()).split("/"))
                    .map(QueryStringDecoder::decodeComponent)
                    .toList();
            return new CatalogCall(
                    request.method().name(),
                    path,
                    uri.parameters(),
                    ByteBufUtil.getBytes(request.body()),
                    request.origin(),
                    caller);
        } catch (IllegalArgumentException e) {
            throw new AwsException(400, "BadRequestException", "The URL has a bad escape sequence");
        }
    }

    private Response answer(Request request, CatalogCall call) {
        try {
            byte[] json = endpoints().answer(call);
            int status = json.length == 0 ? 204 : 200;
            return request.respond(status, HttpHeaderValues.APPLICATION_JSON, body -> body.write(json, 0, json.length));
        } catch (AwsException e) {
            return refuse(request, e);
        }
    }

    private synchronized CatalogEndpoints endpoints() {
        if (endpoints == null) {
            endpoints = new CatalogEndpoints(catalogs, s3);
        }
        return endpoints;
    }
}
