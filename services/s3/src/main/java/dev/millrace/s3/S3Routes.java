package dev.millrace.s3;

import dev.millrace.access.Actor;
import dev.millrace.access.buckets.BucketRights;
import dev.millrace.objects.ObjectId;
import dev.millrace.objects.local.LocalBuckets;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Permission;
import dev.millrace.wire.http.Response;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;

/** Maps a request to its S3 operation, checks the caller's rights, and runs the operation. */
final class S3Routes {
    private final LocalBuckets local;
    private final BucketCalls buckets;
    private final BucketTagging tagging;
    private final ObjectLists lists;
    private final ObjectReads reads;
    private final ObjectWrites writes;
    private final MultipartUploads uploads;

    private interface Handler {
        Response answer(S3Request request) throws IOException;
    }

    /** A handler that may answer later, as writes of content do. It must call {@link S3Request#allowHeaders} itself. */
    private interface AsyncHandler {
        CompletionStage<Response> answer(S3Request request, BucketRights rights) throws IOException;
    }

    /** The action must be allowed on each of the subjects. */
    private record Route(String action, List<ObjectId> subjects, AsyncHandler writer) {
        Route(String action, S3Request request, Handler handler) {
            this(action, List.of(request.target()), synchronous(handler));
        }
    }

    S3Routes(LocalBuckets local, ObjectWrites writes, MultipartUploads uploads, Executor workers) {
        this.local = local;
        this.buckets = new BucketCalls(local);
        this.tagging = new BucketTagging(local);
        this.lists = new ObjectLists(local);
        this.reads = new ObjectReads(local, workers);
        this.writes = writes;
        this.uploads = uploads;
    }

    CompletionStage<Response> answer(S3Request request, BucketRights rights) throws IOException {
        String method = request.http().method().name();
        ObjectId target = request.target();
        Actor actor = rights.actor();
        if (target.bucket().isEmpty() && target.key().isEmpty() && method.equals("GET")) {
            actor.requireOfIdentity("s3:ListAllMyBuckets", "*", Map.of());
            return CompletableFuture.completedFuture(buckets.listBuckets(request, rights));
        }
        if (target.key().isEmpty() && method.equals("PUT") && !request.query().containsKey("tagging")) {
            // Check only the caller's own policies: a name that another account owns is a conflict, not a denial.
            Permission permission = rights.on("CreateBucket", target);
            actor.requireOfIdentity(permission.action(), permission.resource(), Map.of());
            return reported(rights, permission, request, synchronous(same -> buckets.create(request, rights)));
        }
        // Check existence before rights: a bucket that is created after the check of rights may belong to another
        // account.
        boolean exists = local.exists(target.bucket());
        Route route = target.key().isEmpty() ? ofBucket(method, request, actor) : ofObject(method, request, rights);
        String prefix = route.action().startsWith("List") ? request.query().getOrDefault("prefix", "") : null;
        for (ObjectId subject : route.subjects()) {
            Permission permission = rights.on(route.action(), subject);
            actor.require(prefix == null ? permission : permission.withFact("s3:prefix", prefix));
        }
        if (!exists) {
            throw S3Errors.noSuchBucket();
        }
        return reported(rights, rights.on(route.action(), target), request, route.writer());
    }

    /**
     * Runs a handler and reports the outcome to the audit log. Audited operations are synchronous, so the outcome is
     * known.
     */
    private static CompletionStage<Response> reported(
            BucketRights rights, Permission permission, S3Request request, AsyncHandler writer) throws IOException {
        try {
            CompletionStage<Response> response = writer.answer(request, rights);
            rights.actor().report(permission, null);
            return response;
        } catch (AwsException e) {
            rights.actor().report(permission, e.type());
            throw e;
        }
    }

    private static AsyncHandler synchronous(Handler handler) {
        return (request, rights) -> {
            request.allowHeaders(request.isRead() ? ReadConditions.HEADERS : List.of());
            return CompletableFuture.completedFuture(handler.answer(request));
        };
    }

    private Route ofBucket(String method, S3Request request, Actor actor) throws IOException {
        Set<String> parameters = request.query().keySet();
        return switch (method) {
            case "HEAD" -> new Route("ListBucket", request, buckets::head);
            case "GET" -> {
                if (parameters.contains("acl")) {
                    yield new Route("GetBucketAcl", request, same -> BucketCalls.acl(request, actor.account()));
                }
                if (parameters.contains("location")) {
                    yield new Route("GetBucketLocation", request, buckets::location);
                }
                if (parameters.contains("tagging")) {
                    yield new Route("GetBucketTagging", request, tagging::get);
                }
                if (parameters.contains("versions")) {
                    yield new Route("ListBucketVersions", request, lists::listVersions);
                }
                yield parameters.contains("uploads")
                        ? new Route("ListBucketMultipartUploads", request, uploads::list)
                        : new Route("ListBucket", request, lists::listObjects);
            }
            case "PUT" -> new Route("PutBucketTagging", request, tagging::put);
            case "DELETE" ->
                parameters.contains("tagging")
                        ? new Route("PutBucketTagging", request, tagging::delete)
                        : new Route("DeleteBucket", request, buckets::delete);
            default -> {
                if (!method.equals("POST") || !parameters.contains("delete")) {
                    throw S3Errors.notImplemented("This " + method + " of a bucket");
                }
                ObjectWrites.Deletions deletions = ObjectWrites.deletionsOf(request);
                yield new Route(
                        "DeleteObject",
                        deletions.objects(),
                        synchronous(same -> writes.deleteMany(request, deletions)));
            }
        };
    }

    private Route ofObject(String method, S3Request request, BucketRights rights) {
        boolean ofUpload = request.query().containsKey("uploadId");
        boolean copies = request.headers().containsKey(CopySource.HEADER);
        List<ObjectId> target = List.of(request.target());
        return switch (method) {
            case "GET", "HEAD" ->
                request.query().containsKey("tagging")
                        ? new Route("GetObjectTagging", request, reads::tags)
                        : new Route("GetObject", request, same -> reads.read(request, rights));
            case "PUT" ->
                ofUpload
                        ? new Route("PutObject", target, copies ? uploads::copyPart : uploads::putPart)
                        : new Route("PutObject", target, copies ? writes::copy : writes::put);
            case "DELETE" ->
                ofUpload
                        ? new Route("AbortMultipartUpload", request, uploads::abort)
                        : new Route("DeleteObject", request, writes::delete);
            case "POST" ->
                new Route(
                        "PutObject",
                        target,
                        request.query().containsKey("uploads") ? uploads::begin : uploads::complete);
            default -> throw S3Errors.notImplemented("This " + method + " of an object");
        };
    }
}
