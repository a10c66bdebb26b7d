package dev.millrace.s3;

import dev.millrace.base.Digests;
import dev.millrace.objects.local.LocalBuckets;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.TagChange;
import dev.millrace.wire.http.Response;
import io.netty.handler.codec.http.HttpHeaderNames;
import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** The operations on buckets and their tags. */
record BucketCalls(LocalBuckets buckets) {

    Response listBuckets(S3Request request) throws IOException {
        request.allow();
        SortedMap<String, Instant> all = buckets.all();
        for (String name : List.copyOf(all.keySet())) {
            if (!request.rights().owns(name)) {
                all.remove(name);
            }
        }
        Xml.Content list = xml -> xml.each(
                "Bucket",
                all.keySet(),
                name -> entry -> entry.text("Name", name).text("CreationDate", all.get(name)));
        return request.xmlReply("ListAllMyBucketsResult", xml -> xml.element("Buckets", list));
    }

    Response create(S3Request request) throws IOException {
        request.allow();
        String bucket = request.target().bucket();
        if (!LocalBuckets.isBucketName(bucket)) {
            throw new AwsException(400, "InvalidBucketName", "The specified bucket is not valid.");
        }
        if (Boolean.parseBoolean(request.headers().get("x-amz-bucket-object-lock-enabled"))) {
            throw S3Errors.notImplemented("Object Lock");
        }
        byte[] configuration = Payload.of(request);
        Map<String, String> tags = configuration.length == 0 ? Map.of() : parseTags(configuration, "Tags");
        if (!tags.isEmpty()) {
            request.rights().require("TagResource", request.target());
        }
        if (!request.rights().claim(bucket)) {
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
    Response acl(S3Request request) {
        request.allow("acl");
        String id = Digests.sha256Hex(request.rights().actor().account());
        Xml.Content grantee = xml -> xml.ofType("CanonicalUser").text("ID", id);
        Xml.Content grant = xml -> xml.element("Grantee", grantee).text("Permission", "FULL_CONTROL");
        return request.xmlReply(
                "AccessControlPolicy",
                xml -> xml.element("Owner", owner -> owner.text("ID", id))
                        .element("AccessControlList", list -> list.element("Grant", grant)));
    }

    Response location(S3Request request) {
        request.allow("location");
        return request.xmlReply("LocationConstraint", xml -> {});
    }

    private static final Pattern TAG_KEY = Pattern.compile("\\P{Cc}{1,128}");
    private static final Pattern TAG_VALUE = Pattern.compile("\\P{Cc}{0,256}");

    Response getTags(S3Request request) throws IOException {
        request.allow("tagging");
        Map<String, String> tags = buckets.tagsOf(request.target().bucket());
        if (tags.isEmpty()) {
            throw new AwsException(404, "NoSuchTagSet", "The TagSet does not exist");
        }
        Xml.Content set = xml -> xml.each(
                "Tag", tags.keySet(), key -> tag -> tag.text("Key", key).text("Value", tags.get(key)));
        return request.xmlReply("Tagging", xml -> xml.element("TagSet", set));
    }

    Response putTags(S3Request request) throws IOException {
        request.allow("tagging");
        buckets.replaceTags(request.target().bucket(), parseTags(Payload.of(request), "TagSet"));
        return request.emptyReply(204);
    }

    Response deleteTags(S3Request request) throws IOException {
        request.allow("tagging");
        buckets.replaceTags(request.target().bucket(), Map.of());
        return request.emptyReply(204);
    }

    private static Map<String, String> parseTags(byte[] document, String listName) {
        Map<String, String> tags = new TreeMap<>();
        for (Map<String, String> tag : Xml.readList(document, listName)) {
            String key = tag.getOrDefault("Key", "");
            String value = tag.getOrDefault("Value", "");
            if (!TAG_KEY.matcher(key).matches() || !TAG_VALUE.matcher(value).matches()) {
                throw invalidTag(
                        "A tag's key has 1 to 128 characters and its value up to 256, and none is a control character.");
            }
            if (tags.put(key, value) != null) {
                throw invalidTag("Two tags have the key " + key + ".");
            }
        }
        return TagChange.initial(tags, count -> invalidTag("A bucket has at most " + TagChange.MAX_TAGS + " tags."));
    }

    private static AwsException invalidTag(String message) {
        return new AwsException(400, "InvalidTag", message);
    }
}
