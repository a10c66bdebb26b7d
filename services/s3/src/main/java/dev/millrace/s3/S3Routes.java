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

    private final ObjectLists lists;
    private final ObjectReads reads;
    private final ObjectWrites writes;
    private final MultipartUploads uploads;

    private interface Handler {
        Response answer(S3Request request) throws IOException;
    }

    /** A handler that may answer later, as writes of content do. It must call {@link S3Request#allowHeaders} itself. */
    private interface AsyncHandler {
        CompletionStage<Response> answer(S3Request request) throws IOException;
    }

    /** The action must be allowed on each of the subjects. */
    private record Route(String action, List<ObjectId> subjects, AsyncHandler handler) {
        Route(String action, S3Request request, Handler handler) {
            this(action, List.of(request.target()), synchronous(handler));
        }
    }

    S3Routes(LocalBuckets local, ObjectWrites writes, MultipartUploads uploads, Executor workers) {
        this.local = local;
        this.buckets = new BucketCalls(local);

        this.lists = new ObjectLists(local);
        this.reads = new ObjectReads(local, workers);
        this.writes = writes;
        this.uploads = uploads;
    }

    CompletionStage<Response> answer(S3Request request) throws IOException {
        BucketRights rights = request.rights();
        String method = request.http().method().name();
        ObjectId target = request.target();
        Actor actor = rights.actor();
        if (target.bucket().isEmpty() && target.key().isEmpty() && method.equals("GET")) {
            actor.requireOfIdentity("s3:ListAllMyBuckets", "*", Map.of());
            return CompletableFuture.completedFuture(buckets.listBuckets(request));
        }
        if (target.key().isEmpty() && method.equals("PUT") && !request.query().containsKey("tagging")) {
            // Check only the caller's own policies: a name that another account owns is a conflict, not a denial.
            Permission permission = rights.on("CreateBucket", target);
            actor.requireOfIdentity(permission.action(), permission.resource(), Map.of());
            return reported(permission, request, synchronous(buckets::create));
        }
        // Check existence before rights: a bucket that is created after the check of rights may belong to another
        // account.
        boolean exists = local.exists(target.bucket());
        Route route = target.key().isEmpty() ? ofBucket(method, request) : ofObject(method, request);
        String prefix = route.action().startsWith("List") ? request.query().getOrDefault("prefix", "") : null;
        for (ObjectId subject : route.subjects()) {
            Permission permission = rights.on(route.action(), subject);
            actor.require(prefix == null ? permission : permission.withFact("s3:prefix", prefix));
        }
        if (!exists) {
            throw S3Errors.noSuchBucket();
        }
        return reported(rights.on(route.action(), target), request, route.handler());
    }

    /**
     * Runs a handler and reports the outcome to the audit log. Audited operations are synchronous, so the outcome is
     * known.
     */
    private static CompletionStage<Response> reported(Permission permission, S3Request request, AsyncHandler handler)
            throws IOException {
        try {
            CompletionStage<Response> response = handler.answer(request);
            request.rights().actor().report(permission, null);
            return response;
        } catch (AwsException e) {
            request.rights().actor().report(permission, e.type());
            throw e;
        }
    }

    private static AsyncHandler synchronous(Handler handler) {
        return request -> {
            request.allowHeaders(request.isRead() ? Conditions.READ_HEADERS : List.of());
            return CompletableFuture.completedFuture(handler.answer(request));
        };
    }

    private Route ofBucket(String method, S3Request request) throws IOException {
        Set<String> parameters = request.query().keySet();
        return switch (method) {
            case "HEAD" -> new Route("ListBucket", request, buckets::head);
            case "GET" -> {
                if (parameters.contains("acl")) {
                    yield new Route("GetBucketAcl", request, buckets::acl);
                } else if (parameters.contains("location")) {
                    yield new Route("GetBucketLocation", request, buckets::location);
                } else if (parameters.contains("tagging")) {
                    yield new Route("GetBucketTagging", request, buckets::getTags);
                } else if (parameters.contains("versions")) {
                    yield new Route("ListBucketVersions", request, lists::listVersions);
                } else if (parameters.contains("uploads")) {
                    yield new Route("ListBucketMultipartUploads", request, uploads::list);
                }
                yield new Route("ListBucket", request, lists::listObjects);
            }
            case "PUT" -> new Route("PutBucketTagging", request, buckets::putTags);
            case "DELETE" ->
                parameters.contains("tagging")
                        ? new Route("PutBucketTagging", request, buckets::deleteTags)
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

    private Route ofObject(String method, S3Request request) {
        boolean ofUpload = request.query().containsKey("uploadId");
        boolean copies = request.headers().containsKey(CopySource.HEADER);
        List<ObjectId> target = List.of(request.target());
        return switch (method) {
            case "GET", "HEAD" ->
                request.query().containsKey("tagging")
                        ? new Route("GetObjectTagging", request, reads::tags)
                        : new Route("GetObject", request, reads::read);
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
