package dev.millrace.s3;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.objects.ObjectId;
import dev.millrace.objects.local.Listing;
import dev.millrace.objects.local.LocalBuckets;
import dev.millrace.objects.local.StoredObject;
import dev.millrace.wire.http.Response;
import java.io.IOException;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import javax.xml.stream.XMLStreamException;
import org.jspecify.annotations.Nullable;

/** ListObjects, ListObjectsV2 and ListObjectVersions. */
record ObjectLists(LocalBuckets buckets) {
    /** S3's name for the one version that an object has in a bucket without versioning. */
    static final String ONLY_VERSION = "null";

    private static final int MAX_PAGE = 1000;

    private record Page(
            List<StoredObject> objects,
            List<String> prefixes,
            @Nullable String resumeAfter,
            int maxKeys,
            boolean encode) {

        /** Returns a key in the form that the request has asked for. */
        @Nullable
        String encoded(@Nullable String key) {
            return key != null && encode ? URLEncoder.encode(key, UTF_8).replace("%2F", "/") : key;
        }

        Xml describe(StoredObject object, Xml entry) throws XMLStreamException {
            return entry.text("Key", encoded(object.id().key()))
                    .text("LastModified", object.modified())
                    .text("ETag", object.etag())
                    .text("Size", object.size())
                    .text("StorageClass", "STANDARD");
        }

        void writeContents(Xml xml) throws XMLStreamException {
            xml.each("Contents", objects, object -> entry -> describe(object, entry));
        }
    }

    Response listObjects(S3Request request) throws IOException {
        return request.query().containsKey("list-type") ? listByToken(request) : listByMarker(request);
    }

    private Response listByMarker(S3Request request) throws IOException {
        request.allow("prefix", "delimiter", "max-keys", "marker", "encoding-type");
        String after = request.query().getOrDefault("marker", "");
        Page page = page(request, after);
        return respond(request, "ListBucketResult", page, xml -> {
            xml.text("Marker", page.encoded(after)).text("NextMarker", page.encoded(page.resumeAfter()));
            page.writeContents(xml);
        });
    }

    private Response listByToken(S3Request request) throws IOException {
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
            throw S3Errors.invalidArgument("list-type must be 2.");
        }
        Page page = page(request, startAfter(query));
        String last = page.resumeAfter();
        String nextToken = last == null ? null : HexFormat.of().formatHex(last.getBytes(UTF_8));
        return respond(request, "ListBucketResult", page, xml -> {
            xml.text("StartAfter", page.encoded(query.get("start-after")))
                    .text("KeyCount", page.objects().size() + page.prefixes().size())
                    .text("ContinuationToken", query.get("continuation-token"))
                    .text("NextContinuationToken", nextToken);
            page.writeContents(xml);
        });
    }

    /** Tools empty a bucket by this listing, whether it has versions or not. */
    Response listVersions(S3Request request) throws IOException {
        request.allow(
                "versions", "prefix", "delimiter", "max-keys", "key-marker", "version-id-marker", "encoding-type");
        Map<String, String> query = request.query();
        if (!List.of("", ONLY_VERSION).contains(query.getOrDefault("version-id-marker", ""))) {
            throw S3Errors.invalidArgument("Invalid version id specified");
        }
        String after = query.getOrDefault("key-marker", "");
        Page page = page(request, after);
        return respond(request, "ListVersionsResult", page, xml -> {
            xml.text("KeyMarker", page.encoded(after))
                    .text("NextKeyMarker", page.encoded(page.resumeAfter()))
                    .text("NextVersionIdMarker", page.resumeAfter() == null ? null : ONLY_VERSION);
            xml.each(
                    "Version",
                    page.objects(),
                    object -> entry -> page.describe(object, entry)
                            .text("VersionId", ONLY_VERSION)
                            .text("IsLatest", true));
        });
    }

    /** Writes the elements that all listings share, around the content that is specific to one. */
    private static Response respond(S3Request request, String root, Page page, Xml.Content own) {
        return request.xmlReply(root, xml -> {
            xml.text("Name", request.target().bucket())
                    .text("Prefix", page.encoded(request.query().getOrDefault("prefix", "")))
                    .text("Delimiter", page.encoded(request.query().get("delimiter")))
                    .text("EncodingType", page.encode() ? "url" : null)
                    .text("MaxKeys", page.maxKeys())
                    .text("IsTruncated", page.resumeAfter() != null);
            own.writeTo(xml);
            xml.each("CommonPrefixes", page.prefixes(), common -> entry -> entry.text("Prefix", page.encoded(common)));
        });
    }

    private Page page(S3Request request, String after) throws IOException {
        ObjectId prefix =
                new ObjectId(request.target().bucket(), request.query().getOrDefault("prefix", ""));
        String delimiter = request.query().getOrDefault("delimiter", "");
        int size = Math.min(MAX_PAGE, request.number("max-keys", MAX_PAGE));
        boolean encode = request.query().containsKey("encoding-type");
        List<StoredObject> objects = new ArrayList<>();
        List<String> prefixes = new ArrayList<>();
        Listing listing = buckets.list(prefix, after);
        String last = after;
        for (ObjectId object; size > 0 && (object = listing.next()) != null; ) {
            String key = object.key();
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
                return new Page(objects, prefixes, last, size, encode);
            }
            if (cut < 0) {
                buckets.describe(object).ifPresent(objects::add);
            } else {
                prefixes.add(name);
            }
            last = name;
        }
        return new Page(objects, prefixes, null, size, encode);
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
}
