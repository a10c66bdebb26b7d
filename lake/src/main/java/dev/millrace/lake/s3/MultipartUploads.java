package dev.millrace.lake.s3;

import dev.millrace.lake.Digests;
import dev.millrace.lake.buckets.Listing;
import dev.millrace.lake.buckets.LocalBuckets;
import dev.millrace.lake.buckets.ObjectId;
import dev.millrace.lake.buckets.ObjectWriter;
import dev.millrace.lake.buckets.StoredObject;
import dev.millrace.lake.buckets.WriteOptions;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.http.Response;
import io.netty.handler.codec.http.HttpHeaderNames;
import java.io.IOException;
import java.io.InputStream;
import java.security.MessageDigest;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/** Uploads in parts. One that is unfinished lasts a day, or until the server stops. */
final class MultipartUploads {
    private static final Duration LIFE = Duration.ofDays(1);
    private static final int MAX_UPLOADS = 1000;
    private static final int MAX_PARTS = 10_000;
    private static final int MIN_PART_BYTES = 5 << 20;

    private final LocalBuckets buckets;
    private final InstantSource clock;
    private final Map<String, Upload> uploads = new ConcurrentHashMap<>();

    /** Its lock guards its parts, and its removal. */
    private record Upload(
            String id, ObjectId target, Map<String, String> headers, Instant began, Map<Integer, Part> parts) {
        ObjectId place(String name) {
            return new ObjectId(LocalBuckets.INTERNAL, LocalBuckets.TEMPORARY.key() + id + "/" + name);
        }
    }

    private record Part(ObjectId object, String etag, int size) {}

    MultipartUploads(LocalBuckets buckets, InstantSource clock) {
        this.buckets = buckets;
        this.clock = clock;
    }

    Response begin(S3Request request) {
        request.allow("uploads");
        if (uploads.size() >= MAX_UPLOADS) {
            throw new AwsException(503, "SlowDown", "At most " + MAX_UPLOADS + " uploads can be unfinished at once.");
        }
        Upload upload = new Upload(
                UUID.randomUUID().toString(),
                ObjectWrites.storable(buckets, request.target()),
                request.headersToStore(),
                clock.instant(),
                new HashMap<>());
        uploads.put(upload.id(), upload);
        return Xml.respond(
                request.http(),
                200,
                "InitiateMultipartUploadResult",
                xml -> xml.text("Bucket", upload.target().bucket())
                        .text("Key", upload.target().key())
                        .text("UploadId", upload.id()));
    }

    Response putPart(S3Request request) throws IOException {
        request.allow("uploadId", "partNumber");
        int number = request.number("partNumber", 0);
        if (number < 1 || number > MAX_PARTS) {
            throw S3Errors.invalidArgument(
                    "Part number must be an integer between 1 and " + MAX_PARTS + ", inclusive.");
        }
        Upload upload = find(request);
        byte[] content = Payload.of(request);
        Part part = new Part(upload.place(Integer.toString(number)), Payload.etagOf(content), content.length);
        try (ObjectWriter writer = buckets.write(part.object(), WriteOptions.NONE)) {
            writer.write(content);
            synchronized (upload) {
                find(request);
                writer.commit();
                upload.parts().put(number, part);
            }
        }
        return request.emptyReply(200).with(HttpHeaderNames.ETAG, part.etag());
    }

    Response complete(S3Request request) throws IOException {
        request.allow("uploadId");
        Upload upload = find(request);
        String etag;
        synchronized (upload) {
            List<Part> parts =
                    chosen(find(request), Xml.read(request.body(), "Part").entries());
            etag = etagOf(parts);
            upload.headers().put(StoredObject.ETAG, etag);
            try (ObjectWriter whole = buckets.writeWithHeaders(upload.target(), upload.headers())) {
                for (Part part : parts) {
                    try (InputStream content = buckets.read(part.object(), 0)) {
                        content.transferTo(whole);
                    }
                }
                whole.commit();
            }
            remove(upload);
        }
        return Xml.respond(
                request.http(),
                200,
                "CompleteMultipartUploadResult",
                xml -> xml.text("Bucket", upload.target().bucket())
                        .text("Key", upload.target().key())
                        .text("ETag", etag));
    }

    Response abort(S3Request request) throws IOException {
        request.allow("uploadId");
        remove(find(request));
        return request.emptyReply(204);
    }

    /** ListMultipartUploads. There are never more than fit in one page. */
    Response list(S3Request request) {
        request.allow("uploads", "prefix");
        List<Upload> found = uploads.values().stream()
                .filter(upload -> upload.target()
                                .bucket()
                                .equals(request.target().bucket())
                        && upload.target().key().startsWith(request.query().getOrDefault("prefix", "")))
                .sorted(Comparator.comparing(upload -> upload.target().key(), Listing.ORDER))
                .toList();
        return Xml.respond(request.http(), 200, "ListMultipartUploadsResult", xml -> {
            xml.text("Bucket", request.target().bucket()).text("IsTruncated", false);
            for (Upload upload : found) {
                xml.element(
                        "Upload",
                        entry -> entry.text("Key", upload.target().key())
                                .text("UploadId", upload.id())
                                .text("Initiated", upload.began()));
            }
        });
    }

    void expire() throws IOException {
        for (Upload upload : uploads.values()) {
            if (upload.began().plus(LIFE).isBefore(clock.instant())) {
                remove(upload);
            }
        }
    }

    private void remove(Upload upload) throws IOException {
        synchronized (upload) {
            uploads.remove(upload.id());
            buckets.forEach(upload.place(""), buckets::delete);
        }
    }

    private Upload find(S3Request request) {
        Upload upload = uploads.get(request.query().getOrDefault("uploadId", ""));
        if (upload == null || !upload.target().equals(request.target())) {
            throw new AwsException(
                    404, "NoSuchUpload", "The specified upload does not exist. It may have been aborted or completed.");
        }
        return upload;
    }

    private static List<Part> chosen(Upload upload, List<Map<String, String>> listed) {
        List<Part> parts = new ArrayList<>();
        int previous = 0;
        for (Map<String, String> entry : listed) {
            String digits = entry.getOrDefault("PartNumber", "").strip();
            int number = digits.matches("\\d{1,5}") ? Integer.parseInt(digits) : 0;
            Part part = upload.parts().get(number);
            if (part == null
                    || !part.etag().equals('"' + entry.getOrDefault("ETag", "").replace("\"", "") + '"')) {
                throw new AwsException(400, "InvalidPart", "One or more of the specified parts could not be found.");
            }
            if (number <= previous) {
                throw new AwsException(400, "InvalidPartOrder", "The list of parts was not in ascending order.");
            }
            if (part.size() < MIN_PART_BYTES && parts.size() < listed.size() - 1) {
                throw new AwsException(400, "EntityTooSmall", "Every part but the last must have at least 5 MiB.");
            }
            parts.add(part);
            previous = number;
        }
        if (parts.isEmpty()) {
            throw S3Errors.malformedXml();
        }
        return parts;
    }

    private static String etagOf(List<Part> parts) {
        MessageDigest md5 = Digests.named("MD5");
        parts.forEach(part -> md5.update(HexFormat.of().parseHex(part.etag().replace("\"", ""))));
        return '"' + HexFormat.of().formatHex(md5.digest()) + "-" + parts.size() + '"';
    }
}
