package dev.millrace.lake.s3;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.lake.buckets.Listing;
import dev.millrace.lake.buckets.LocalBuckets;
import dev.millrace.lake.buckets.ObjectId;
import dev.millrace.lake.buckets.StoredObject;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.http.Response;
import io.netty.handler.codec.http.HttpHeaderNames;
import java.io.IOException;
import java.net.URLEncoder;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;

/** ListBuckets, CreateBucket, HeadBucket, GetBucketLocation and ListObjectsV2. */
final class BucketCalls {
    private static final int MAX_PAGE = 1000;

    private final LocalBuckets buckets;

    private record Page(
            List<StoredObject> objects,
            List<String> prefixes,
            @Nullable String resumeAfter) {}

    BucketCalls(LocalBuckets buckets) {
        this.buckets = buckets;
    }

    void require(String bucket) throws IOException {
        if (!buckets.exists(bucket)) {
            throw new AwsException(404, "NoSuchBucket", "The specified bucket does not exist.");
        }
    }

    Response listBuckets(S3Request request) throws IOException {
        request.allow();
        SortedMap<String, Instant> all = buckets.all();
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

    Response create(S3Request request) throws IOException {
        request.allow();
        String bucket = request.target().bucket();
        if (!LocalBuckets.isBucketName(bucket)) {
            throw new AwsException(400, "InvalidBucketName", "The specified bucket is not valid.");
        }
        buckets.create(bucket);
        return request.emptyReply(200).with(HttpHeaderNames.LOCATION, "/" + bucket);
    }

    Response head(S3Request request) {
        request.allow();
        return request.emptyReply(200);
    }

    Response location(S3Request request) {
        request.allow("location");
        return Xml.respond(request.http(), 200, "LocationConstraint", xml -> {});
    }

    Response listObjects(S3Request request) throws IOException {
        request.allow(
                "list-type",
                "prefix",
                "delimiter",
                "max-keys",
                "start-after",
                "continuation-token",
                "encoding-type",
                "fetch-owner");
        Map<String, String> query = request.query();
        if (!query.getOrDefault("list-type", "").equals("2")) {
            throw S3Errors.notImplemented("A listing other than ListObjectsV2");
        }
        int size = Math.min(MAX_PAGE, request.number("max-keys", MAX_PAGE));
        String prefix = query.getOrDefault("prefix", "");
        Page page = page(
                new ObjectId(request.target().bucket(), prefix),
                query.getOrDefault("delimiter", ""),
                startAfter(query),
                size);
        boolean encode = query.containsKey("encoding-type");
        return Xml.respond(request.http(), 200, "ListBucketResult", xml -> {
            xml.text("Name", request.target().bucket())
                    .text("Prefix", spelled(prefix, encode))
                    .text("Delimiter", spelled(query.get("delimiter"), encode))
                    .text("StartAfter", spelled(query.get("start-after"), encode))
                    .text("EncodingType", encode ? "url" : null)
                    .text("MaxKeys", size)
                    .text("KeyCount", page.objects().size() + page.prefixes().size())
                    .text("IsTruncated", page.resumeAfter() != null)
                    .text("ContinuationToken", query.get("continuation-token"))
                    .text(
                            "NextContinuationToken",
                            page.resumeAfter() == null
                                    ? null
                                    : HexFormat.of()
                                            .formatHex(page.resumeAfter().getBytes(UTF_8)));
            for (StoredObject object : page.objects()) {
                xml.element(
                        "Contents",
                        entry -> entry.text("Key", spelled(object.id().key(), encode))
                                .text("LastModified", object.modified())
                                .text("ETag", object.etag())
                                .text("Size", object.size())
                                .text("StorageClass", "STANDARD"));
            }
            for (String common : page.prefixes()) {
                xml.element("CommonPrefixes", entry -> entry.text("Prefix", spelled(common, encode)));
            }
        });
    }

    private Page page(ObjectId prefix, String delimiter, String after, int size) throws IOException {
        List<StoredObject> objects = new ArrayList<>();
        List<String> prefixes = new ArrayList<>();
        Listing listing = buckets.list(prefix, after);
        String last = after;
        for (StoredObject object; size > 0 && (object = listing.next()) != null; ) {
            String key = object.id().key();
            int cut = delimiter.isEmpty()
                    ? -1
                    : key.indexOf(delimiter, prefix.key().length());
            String name = cut < 0 ? key : key.substring(0, cut + delimiter.length());
            if (cut >= 0) {
                listing.skipAllUnder(name);
            }
            if (name.equals(last)) {
                continue;
            }
            if (objects.size() + prefixes.size() == size) {
                return new Page(objects, prefixes, last);
            }
            if (cut < 0) {
                objects.add(object);
            } else {
                prefixes.add(name);
            }
            last = name;
        }
        return new Page(objects, prefixes, null);
    }

    private static String startAfter(Map<String, String> query) {
        String token = query.get("continuation-token");
        try {
            return token == null
                    ? query.getOrDefault("start-after", "")
                    : new String(HexFormat.of().parseHex(token), UTF_8);
        } catch (IllegalArgumentException e) {
            throw S3Errors.invalidArgument("The continuation token provided is incorrect.");
        }
    }

    private static @Nullable String spelled(@Nullable String key, boolean encode) {
        return key != null && encode ? URLEncoder.encode(key, UTF_8).replace("%2F", "/") : key;
    }
}
