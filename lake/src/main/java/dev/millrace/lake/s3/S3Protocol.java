package dev.millrace.lake.s3;

import dev.millrace.access.Access;
import dev.millrace.lake.buckets.BucketRights;
import dev.millrace.lake.buckets.LocalBuckets;
import dev.millrace.store.State;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.auth.Dialect;
import dev.millrace.wire.auth.Door;
import dev.millrace.wire.auth.Guard;
import dev.millrace.wire.auth.Refusal;
import dev.millrace.wire.http.HttpHandler;
import dev.millrace.wire.http.Request;
import dev.millrace.wire.http.Response;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.FileAlreadyExistsException;
import java.time.InstantSource;
import java.util.HexFormat;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Enough of S3, in path style, for people and engines to use what was delivered to local buckets. */
public final class S3Protocol implements HttpHandler {
    private static final Logger LOG = LoggerFactory.getLogger(S3Protocol.class);

    private static final Door DOOR = new Door(Dialect.S3, "s3");

    private final LocalBuckets local;
    private final State state;
    private final Access access;
    private final Executor workers;
    private final MultipartUploads uploads;
    private final S3Routes routes;

    /** The workers may be blocked. */
    public S3Protocol(LocalBuckets local, State state, Access access, InstantSource clock, Executor workers) {
        this.local = local;
        this.state = state;
        this.access = access;
        this.workers = workers;
        this.uploads = new MultipartUploads(local, clock);
        this.routes = new S3Routes(local, uploads, workers);
    }

    /** Returns what answers in S3's place on a server whose buckets are elsewhere. */
    public static HttpHandler referringTo(URI endpoint, Guard guard) {
        return new HttpHandler() {
            @Override
            public CompletionStage<Response> handle(Request request) {
                try {
                    guard.identify(request, DOOR);
                } catch (Refusal e) {
                    return CompletableFuture.completedFuture(refuse(request, Dialect.S3.word(e)));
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
    public CompletionStage<Response> handle(Request http) {
        try {
            BucketRights rights = new BucketRights(local, state, access.of(access.identify(http, DOOR)));
            if (S3Control.isCalledBy(http)) {
                return CompletableFuture.completedFuture(withId(S3Control.refuse(http)));
            }
            S3Request request = S3Request.of(http);
            return CompletableFuture.supplyAsync(() -> answer(request, rights), workers);
        } catch (Refusal e) {
            return CompletableFuture.completedFuture(refuse(http, Dialect.S3.word(e)));
        } catch (AwsException e) {
            return CompletableFuture.completedFuture(refuse(http, e));
        } catch (RejectedExecutionException e) {
            return CompletableFuture.completedFuture(
                    refuse(http, new AwsException(503, "SlowDown", "Please reduce your request rate.")));
        }
    }

    @Override
    public Response refuse(Request request, AwsException error) {
        return errorReply(
                request,
                error.status() == 413
                        ? new AwsException(
                                400,
                                "EntityTooLarge",
                                "One request carries at most 16 MiB. Upload larger objects in parts.")
                        : error);
    }

    private Response answer(S3Request request, BucketRights rights) {
        try {
            return withId(routes.answer(request, rights));
        } catch (Refusal e) {
            return refuse(request.http(), Dialect.S3.word(e));
        } catch (AwsException e) {
            return refuse(request.http(), e);
        } catch (FileAlreadyExistsException e) {
            return refuse(
                    request.http(),
                    S3Errors.invalidArgument(
                            "In a local bucket, one key cannot be both an object and the directory of another."));
        } catch (IOException | RuntimeException e) {
            LOG.error("An S3 call failed", e);
            return refuse(request.http(), new AwsException(500, "InternalError", e.toString()));
        }
    }

    private static Response errorReply(Request request, AwsException error) {
        return withId(Xml.respond(
                request,
                error.status(),
                "Error",
                xml -> xml.text("Code", error.type()).text("Message", error.getMessage())));
    }

    private static Response withId(Response response) {
        return response.with(
                "x-amz-request-id",
                HexFormat.of()
                        .withUpperCase()
                        .toHexDigits(ThreadLocalRandom.current().nextLong()));
    }
}
