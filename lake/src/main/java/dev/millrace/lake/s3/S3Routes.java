package dev.millrace.lake.s3;

import dev.millrace.access.Actor;
import dev.millrace.lake.buckets.BucketRights;
import dev.millrace.lake.buckets.LocalBuckets;
import dev.millrace.lake.buckets.ObjectId;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Permission;
import dev.millrace.wire.http.Response;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;

/** Finds the operation that a request to S3 stands for, and runs it if the caller is allowed its action. */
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

    /** The action must be allowed on each of the subjects. */
    private record Route(String action, List<ObjectId> subjects, Handler handler) {
        Route(String action, S3Request request, Handler handler) {
            this(action, List.of(request.target()), handler);
        }
    }

    S3Routes(LocalBuckets local, MultipartUploads uploads, Executor workers) {
        this.local = local;
        this.buckets = new BucketCalls(local);
        this.tagging = new BucketTagging(local);
        this.lists = new ObjectLists(local);
        this.reads = new ObjectReads(local, workers);
        this.writes = new ObjectWrites(local);
        this.uploads = uploads;
    }

    Response answer(S3Request request, BucketRights rights) throws IOException {
        String method = request.http().method().name();
        ObjectId target = request.target();
        Actor actor = rights.actor();
        if (!method.equals("GET") && !method.equals("HEAD")) {
            request.refuseUnservedHeaders();
        }
        if (target.bucket().isEmpty() && target.key().isEmpty() && method.equals("GET")) {
            actor.requireOfIdentity("s3:ListAllMyBuckets", "*", Map.of());
            return buckets.listBuckets(request, rights);
        }
        if (target.key().isEmpty() && method.equals("PUT") && !request.query().containsKey("tagging")) {
            // Whose the name is comes out as a conflict, and not as a denial.
            Permission permission = rights.on("CreateBucket", target);
            actor.requireOfIdentity(permission.action(), permission.resource(), Map.of());
            return reported(actor, permission, request, same -> buckets.create(request, rights));
        }
        // A bucket that appears after its owner was looked up may be another's.
        boolean exists = local.exists(target.bucket());
        Route route = target.key().isEmpty() ? ofBucket(method, request) : ofObject(method, request);
        String prefix = route.action().startsWith("List") ? request.query().getOrDefault("prefix", "") : null;
        for (ObjectId subject : route.subjects()) {
            Permission permission = rights.on(route.action(), subject);
            actor.require(prefix == null ? permission : permission.withFact("s3:prefix", prefix));
        }
        if (!exists) {
            throw new AwsException(404, "NoSuchBucket", "The specified bucket does not exist.");
        }
        return reported(actor, rights.on(route.action(), target), request, route.handler());
    }

    private static Response reported(Actor actor, Permission permission, S3Request request, Handler handler)
            throws IOException {
        try {
            Response response = handler.answer(request);
            actor.report(permission, null);
            return response;
        } catch (AwsException e) {
            actor.report(permission, e.type());
            throw e;
        }
    }

    private Route ofBucket(String method, S3Request request) {
        Set<String> parameters = request.query().keySet();
        return switch (method) {
            case "HEAD" -> new Route("ListBucket", request, buckets::head);
            case "GET" -> {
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
                yield new Route("DeleteObject", deletions.objects(), same -> writes.deleteMany(request, deletions));
            }
        };
    }

    private Route ofObject(String method, S3Request request) {
        boolean ofUpload = request.query().containsKey("uploadId");
        return switch (method) {
            case "GET", "HEAD" -> new Route("GetObject", request, reads::read);
            case "PUT" -> new Route("PutObject", request, ofUpload ? uploads::putPart : writes::put);
            case "DELETE" ->
                ofUpload
                        ? new Route("AbortMultipartUpload", request, uploads::abort)
                        : new Route("DeleteObject", request, writes::delete);
            case "POST" ->
                new Route(
                        "PutObject",
                        request,
                        request.query().containsKey("uploads") ? uploads::begin : uploads::complete);
            default -> throw S3Errors.notImplemented("This " + method + " of an object");
        };
    }
}
