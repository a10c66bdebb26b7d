package dev.millrace.lake.s3;

import dev.millrace.lake.buckets.LocalBuckets;
import dev.millrace.lake.buckets.ObjectId;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.http.HttpHandler;
import dev.millrace.wire.http.Request;
import dev.millrace.wire.http.Response;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.FileAlreadyExistsException;
import java.time.InstantSource;
import java.util.HexFormat;
import java.util.Set;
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

    private final Executor workers;
    private final BucketCalls buckets;
    private final ObjectReads reads;
    private final ObjectWrites writes;
    private final MultipartUploads uploads;

    /** The workers may be blocked. */
    public S3Protocol(LocalBuckets local, InstantSource clock, Executor workers) {
        this.workers = workers;
        this.buckets = new BucketCalls(local);
        this.reads = new ObjectReads(local, workers);
        this.writes = new ObjectWrites(local);
        this.uploads = new MultipartUploads(local, clock);
    }

    /** Returns what answers in S3's place on a server whose buckets are elsewhere. */
    public static HttpHandler referringTo(URI endpoint) {
        return new HttpHandler() {
            @Override
            public CompletionStage<Response> handle(Request request) {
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
            S3Request request = S3Request.of(http);
            return CompletableFuture.supplyAsync(() -> answer(request), workers);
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

    private Response answer(S3Request request) {
        try {
            return withId(route(request));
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

    private Response route(S3Request request) throws IOException {
        String method = request.http().method().name();
        ObjectId target = request.target();
        if (!method.equals("GET") && !method.equals("HEAD")) {
            request.refuseUnservedHeaders();
        }
        if (target.bucket().isEmpty() && target.key().isEmpty() && method.equals("GET")) {
            return buckets.listBuckets(request);
        }
        if (target.key().isEmpty() && method.equals("PUT")) {
            return buckets.create(request);
        }
        buckets.require(target.bucket());
        return target.key().isEmpty() ? routeBucket(method, request) : routeObject(method, request);
    }

    private Response routeBucket(String method, S3Request request) throws IOException {
        Set<String> parameters = request.query().keySet();
        return switch (method) {
            case "HEAD" -> buckets.head(request);
            case "GET" -> {
                if (parameters.contains("location")) {
                    yield buckets.location(request);
                }
                yield parameters.contains("uploads") ? uploads.list(request) : buckets.listObjects(request);
            }
            default -> {
                if (method.equals("POST") && parameters.contains("delete")) {
                    yield writes.deleteMany(request);
                }
                throw S3Errors.notImplemented("This " + method + " of a bucket");
            }
        };
    }

    private Response routeObject(String method, S3Request request) throws IOException {
        boolean ofUpload = request.query().containsKey("uploadId");
        return switch (method) {
            case "GET", "HEAD" -> reads.read(request);
            case "PUT" -> ofUpload ? uploads.putPart(request) : writes.put(request);
            case "DELETE" -> ofUpload ? uploads.abort(request) : writes.delete(request);
            case "POST" -> request.query().containsKey("uploads") ? uploads.begin(request) : uploads.complete(request);
            default -> throw S3Errors.notImplemented("This " + method + " of an object");
        };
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
