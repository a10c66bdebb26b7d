package dev.millrace.s3;

import dev.millrace.access.buckets.BucketRights;
import dev.millrace.base.Digests;
import dev.millrace.objects.local.LocalBuckets;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.http.Response;
import io.netty.handler.codec.http.HttpHeaderNames;
import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;

/** ListBuckets, CreateBucket, DeleteBucket, HeadBucket, GetBucketLocation and GetBucketAcl. */
final class BucketCalls {
    private final LocalBuckets buckets;

    BucketCalls(LocalBuckets buckets) {
        this.buckets = buckets;
    }

    Response listBuckets(S3Request request, BucketRights rights) throws IOException {
        request.allow();
        SortedMap<String, Instant> all = buckets.all();
        for (String name : List.copyOf(all.keySet())) {
            if (!rights.owns(name)) {
                all.remove(name);
            }
        }
        return Xml.respond(
                request.http(),
                200,
                "ListAllMyBucketsResult",
                xml -> xml.element("Buckets", list -> {
                    for (Map.Entry<String, Instant> bucket : all.entrySet()) {
                        list.element(
                                "Bucket",
                                entry -> entry.text("Name", bucket.getKey()).text("CreationDate", bucket.getValue()));
                    }
                }));
    }

    Response create(S3Request request, BucketRights rights) throws IOException {
        request.allow();
        String bucket = request.target().bucket();
        if (!LocalBuckets.isBucketName(bucket)) {
            throw new AwsException(400, "InvalidBucketName", "The specified bucket is not valid.");
        }
        if (Boolean.parseBoolean(request.headers().get("x-amz-bucket-object-lock-enabled"))) {
            throw S3Errors.notImplemented("Object Lock");
        }
        byte[] configuration = Payload.of(request);
        Map<String, String> tags = configuration.length == 0 ? Map.of() : BucketTagging.parse(configuration, "Tags");
        if (!tags.isEmpty()) {
            rights.require("TagResource", request.target());
        }
        if (!rights.claim(bucket)) {
            throw new AwsException(
                    409,
                    "BucketAlreadyExists",
                    "The requested bucket name is not available. Please select a different name and try again.");
        }
        buckets.create(bucket);
        if (!tags.isEmpty()) {
            buckets.replaceTags(bucket, tags);
        }
        return request.emptyReply(200).with(HttpHeaderNames.LOCATION, "/" + bucket);
    }

    Response delete(S3Request request) throws IOException {
        request.allow();
        try {
            buckets.deleteBucket(request.target().bucket());
        } catch (DirectoryNotEmptyException e) {
            throw new AwsException(409, "BucketNotEmpty", "The bucket you tried to delete is not empty");
        }
        return request.emptyReply(204);
    }

    Response head(S3Request request) {
        request.allow();
        return request.emptyReply(200);
    }

    /** Answers as S3 does for a bucket with ACLs disabled: the owner has the only grant. */
    static Response acl(S3Request request, String owner) {
        request.allow("acl");
        String id = Digests.sha256Hex(owner);
        return Xml.respond(
                request.http(),
                200,
                "AccessControlPolicy",
                xml -> xml.element("Owner", account -> account.text("ID", id))
                        .element(
                                "AccessControlList",
                                list -> list.element(
                                        "Grant",
                                        grant -> grant.element(
                                                        "Grantee",
                                                        account -> account.ofType("CanonicalUser")
                                                                .text("ID", id))
                                                .text("Permission", "FULL_CONTROL"))));
    }

    Response location(S3Request request) {
        request.allow("location");
        return Xml.respond(request.http(), 200, "LocationConstraint", xml -> {});
    }
}
