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

    private static final String CONTROL_REFUSAL =
            "S3 Control is not supported by Millrace. For a bucket's tags, use S3's own operations.";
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
                } catch (Refusal | AwsException e) {
                    return CompletableFuture.completedFuture(refuse(request, S3Errors.of(e)));
                }
                AwsException elsewhere =
                        new AwsException(501, "NotImplemented", "This server's buckets are at " + endpoint + ".");
                return CompletableFuture.completedFuture(
                        isForS3Control(request) ? refuseS3Control(request) : refuse(request, elsewhere));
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
            if (isForS3Control(http)) {
                return CompletableFuture.completedFuture(refuseS3Control(http));
            }
            S3Request request = S3Request.of(http, rights);
            return CompletableFuture.supplyAsync(() -> answer(request), workers)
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

    private CompletionStage<Response> answer(S3Request request) {
        try {
            return routes.answer(request);
        } catch (IOException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    /** Calls to S3 Control are signed as S3's are. */
    private static boolean isForS3Control(Request request) {
        return request.header("x-amz-account-id") != null && request.uri().startsWith("/v20180820/");
    }

    /** Terraform asks S3 Control for a bucket's tags first. It turns to S3 on this error code, but not on NotImplemented. */
    private static Response refuseS3Control(Request request) {
        Xml.Content error = S3Errors.contentOf(new AwsException(405, "MethodNotAllowed", CONTROL_REFUSAL));
        return withId(Xml.respond(request, 405, "ErrorResponse", xml -> xml.element(Xml.ERROR, error)));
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
