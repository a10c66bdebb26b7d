package dev.millrace.lake.s3;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.lake.buckets.Listing;
import dev.millrace.lake.buckets.LocalBuckets;
import dev.millrace.lake.buckets.ObjectId;
import dev.millrace.lake.buckets.StoredObject;
import dev.millrace.wire.http.Response;
import java.io.IOException;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import javax.xml.stream.XMLStreamException;
import org.jspecify.annotations.Nullable;

/** ListObjectsV2 and ListObjectVersions. */
final class ObjectLists {
    /** S3's name for the one version that an object has in a bucket without versioning. */
    static final String ONLY_VERSION = "null";

    private static final int MAX_PAGE = 1000;

    private final LocalBuckets buckets;

    private record Page(
            List<StoredObject> objects,
            List<String> prefixes,
            @Nullable String resumeAfter) {}

    ObjectLists(LocalBuckets buckets) {
        this.buckets = buckets;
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
                xml.element("Contents", entry -> describe(object, entry, encode));
            }
            writePrefixes(page, xml, encode);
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
        int size = Math.min(MAX_PAGE, request.number("max-keys", MAX_PAGE));
        String prefix = query.getOrDefault("prefix", "");
        String after = query.getOrDefault("key-marker", "");
        Page page =
                page(new ObjectId(request.target().bucket(), prefix), query.getOrDefault("delimiter", ""), after, size);
        boolean encode = query.containsKey("encoding-type");
        return Xml.respond(request.http(), 200, "ListVersionsResult", xml -> {
            xml.text("Name", request.target().bucket())
                    .text("Prefix", spelled(prefix, encode))
                    .text("Delimiter", spelled(query.get("delimiter"), encode))
                    .text("KeyMarker", spelled(after, encode))
                    .text("EncodingType", encode ? "url" : null)
                    .text("MaxKeys", size)
                    .text("IsTruncated", page.resumeAfter() != null)
                    .text("NextKeyMarker", spelled(page.resumeAfter(), encode))
                    .text("NextVersionIdMarker", page.resumeAfter() == null ? null : ONLY_VERSION);
            for (StoredObject object : page.objects()) {
                xml.element(
                        "Version",
                        entry -> describe(object, entry, encode)
                                .text("VersionId", ONLY_VERSION)
                                .text("IsLatest", true));
            }
            writePrefixes(page, xml, encode);
        });
    }

    private static Xml describe(StoredObject object, Xml entry, boolean encode) throws XMLStreamException {
        return entry.text("Key", spelled(object.id().key(), encode))
                .text("LastModified", object.modified())
                .text("ETag", object.etag())
                .text("Size", object.size())
                .text("StorageClass", "STANDARD");
    }

    private static void writePrefixes(Page page, Xml xml, boolean encode) throws XMLStreamException {
        for (String common : page.prefixes()) {
            xml.element("CommonPrefixes", entry -> entry.text("Prefix", spelled(common, encode)));
        }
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
