package dev.millrace.s3;

import dev.millrace.access.Access;
import dev.millrace.access.buckets.BucketRights;
import dev.millrace.objects.local.LocalBuckets;
import dev.millrace.store.State;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.auth.AuthScheme;
import dev.millrace.wire.auth.Callers;
import dev.millrace.wire.auth.ErrorDialect;
import dev.millrace.wire.auth.Guard;
import dev.millrace.wire.auth.Refusal;
import dev.millrace.wire.http.HttpHandler;
import dev.millrace.wire.http.Request;
import dev.millrace.wire.http.Response;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.time.InstantSource;
import java.util.HexFormat;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;

/**
 * Serves the part of S3's API that people and query engines need to use local buckets. Only path style is supported.
 */
public final class S3Protocol implements HttpHandler {

    private static final AuthScheme AUTH_SCHEME = new AuthScheme(ErrorDialect.S3, "s3");

    // A body up to this size is read whole, so that refusing it does not cost the client its connection.
    private static final int SMALL_BODY_BYTES = 64 << 10;

    private static final Pattern OBJECT_PATH = Pattern.compile("/[^/?]+/[^?]");

    private final LocalBuckets local;
    private final State state;
    private final Access access;
    private final Executor workers;
    private final MultipartUploads uploads;
    private final S3Routes routes;

    /** Requests run on {@code workers}, and may block them. */
    public S3Protocol(LocalBuckets local, State state, Access access, InstantSource clock, Executor workers) {
        this.local = local;
        this.state = state;
        this.access = access;
        this.workers = workers;
        Receiver receiver = new Receiver(local, workers);
        this.uploads = new MultipartUploads(local, receiver, clock, workers);
        this.routes = new S3Routes(local, new ObjectWrites(local, receiver, clock, workers), uploads, workers);
    }

    /**
     * Returns the handler for a server whose buckets are at an S3 service. It refuses each call and names that service.
     */
    public static HttpHandler referringTo(URI endpoint, Guard guard) {
        return new HttpHandler() {
            @Override
            public CompletionStage<Response> handle(Request request) {
                try {
                    guard.identify(request, AUTH_SCHEME);
                } catch (Refusal e) {
                    return CompletableFuture.completedFuture(refuse(request, ErrorDialect.S3.word(e)));
                } catch (AwsException e) {
                    return CompletableFuture.completedFuture(refuse(request, e));
                }
                if (S3Control.isCalledBy(request)) {
                    return CompletableFuture.completedFuture(withId(S3Control.refuse(request)));
                }
                return CompletableFuture.completedFuture(refuse(
                        request,
                        new AwsException(501, "NotImplemented", "This server's buckets are at " + endpoint + ".")));
            }

            @Override
            public Response refuse(Request request, AwsException error) {
                return errorReply(request, error);
            }
        };
    }

    public void expireUploads() {
        try {
            uploads.expire();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public boolean streamsBodyOf(Request head) {
        if (!head.method().equals(HttpMethod.PUT)
                || head.header(CopySource.HEADER) != null
                || !Callers.isVerifiableByHead(head)) {
            return false;
        }
        String length = head.header(HttpHeaderNames.CONTENT_LENGTH);
        boolean small = length != null && length.matches("\\d{1,9}") && Integer.parseInt(length) <= SMALL_BODY_BYTES;
        return !small && OBJECT_PATH.matcher(head.uri()).lookingAt();
    }

    @Override
    public CompletionStage<Response> handle(Request http) {
        try {
            BucketRights rights = new BucketRights(local, state, access.of(access.identify(http, AUTH_SCHEME)));
            if (S3Control.isCalledBy(http)) {
                return CompletableFuture.completedFuture(withId(S3Control.refuse(http)));
            }
            S3Request request = S3Request.of(http);
            return CompletableFuture.supplyAsync(() -> answer(request, rights), workers)
                    .thenCompose(answer -> answer)
                    .handle((response, failure) ->
                            failure == null ? withId(response) : refuse(http, S3Errors.of(failure)));
        } catch (Refusal | AwsException | RejectedExecutionException e) {
            return CompletableFuture.completedFuture(refuse(http, S3Errors.of(e)));
        }
    }

    @Override
    public Response refuse(Request request, AwsException error) {
        return errorReply(
                request,
                switch (error.status()) {
                    case 408 -> new AwsException(400, "RequestTimeout", error.getMessage());
                    case 413 ->
                        new AwsException(
                                400,
                                "EntityTooLarge",
                                "A body has at most 16 MiB, unless it is an object or a part. A signed one must also come with x-amz-content-sha256.");
                    default -> error;
                });
    }

    private CompletionStage<Response> answer(S3Request request, BucketRights rights) {
        try {
            return routes.answer(request, rights);
        } catch (IOException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    private static Response errorReply(Request request, AwsException error) {
        return withId(Xml.respond(request, error.status(), Xml.ERROR, S3Errors.contentOf(error)));
    }

    private static Response withId(Response response) {
        return response.with(
                "x-amz-request-id",
                HexFormat.of()
                        .withUpperCase()
                        .toHexDigits(ThreadLocalRandom.current().nextLong()));
    }
}
