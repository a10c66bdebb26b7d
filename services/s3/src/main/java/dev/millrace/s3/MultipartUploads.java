package dev.millrace.s3;

import dev.millrace.access.buckets.ObjectKeys;
import dev.millrace.access.keys.MasterKey;
import dev.millrace.base.Digests;
import dev.millrace.objects.ObjectId;
import dev.millrace.objects.ObjectWriter;
import dev.millrace.objects.local.Listing;
import dev.millrace.objects.local.LocalBuckets;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.http.Response;
import io.netty.handler.codec.http.HttpHeaderNames;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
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
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import javax.xml.stream.XMLStreamException;

/** The multipart upload operations. An unfinished upload is discarded after a day, or when the server stops. */
final class MultipartUploads {
    private static final Duration MAX_AGE = Duration.ofDays(1);
    private static final int MAX_UPLOADS = 1000;
    private static final int MAX_PARTS = 10_000;
    private static final int MIN_PART_BYTES = 5 << 20;
    private static final int PIECE_BYTES = 64 << 10;

    private final LocalBuckets buckets;
    private final Receiver receiver;
    private final InstantSource clock;
    private final Executor workers;
    private final Map<String, Upload> uploads = new ConcurrentHashMap<>();

    /** An unfinished upload. Its monitor guards its parts and its removal. */
    private record Upload(
            String id,
            ObjectId target,
            Map<String, String> headers,
            S3Encryption encryption,
            Instant initiated,
            Map<Integer, Part> parts) {
        ObjectId partId(String name) {
            return new ObjectId(LocalBuckets.INTERNAL, LocalBuckets.TEMPORARY.key() + id + "/" + name);
        }

        void describe(Xml xml) throws XMLStreamException {
            xml.text("Key", target.key()).text("UploadId", id).text("Initiated", initiated);
        }
    }

    private record Part(ObjectId object, String etag, long size, S3Encryption encryption) {}

    MultipartUploads(LocalBuckets buckets, Receiver receiver, InstantSource clock, Executor workers) {
        this.buckets = buckets;
        this.receiver = receiver;
        this.clock = clock;
        this.workers = workers;
    }

    CompletionStage<Response> begin(S3Request request) throws IOException {
        request.allow("uploads");
        request.allowHeaders(S3Encryption.HEADERS);
        if (uploads.size() >= MAX_UPLOADS) {
            throw S3Errors.slowDown("At most " + MAX_UPLOADS + " uploads can be unfinished at once.");
        }
        Upload upload = new Upload(
                UUID.randomUUID().toString(),
                ObjectWrites.requireValidName(buckets, request.target()),
                request.headersToStore(),
                S3Encryption.askedBy(request),
                clock.instant(),
                new HashMap<>());
        uploads.put(upload.id(), upload);
        Response response = request.xmlReply(
                "InitiateMultipartUploadResult",
                xml -> xml.text("Bucket", upload.target().bucket())
                        .text("Key", upload.target().key())
                        .text("UploadId", upload.id()));
        return CompletableFuture.completedFuture(upload.encryption().describe(response));
    }

    CompletionStage<Response> putPart(S3Request request) throws IOException {
        request.allowHeaders();
        int number = partNumber(request);
        Upload upload = findToWrite(request);
        return receiver.receive(
                request, new Payload(request), upload.partId(Integer.toString(number)), upload.encryption(), part -> {
                    String etag = addPart(request, upload, number, part);
                    return upload.encryption().describe(request.emptyReply(200).with(HttpHeaderNames.ETAG, etag));
                });
    }

    CompletionStage<Response> copyPart(S3Request request) {
        request.allowHeaders(CopySource.HEADERS, List.of(CopySource.RANGE));
        int number = partNumber(request);
        Upload upload = findToWrite(request);
        SlowReply.Work work = () -> {
            try (CopySource source = CopySource.open(request, buckets);
                    NewObject part = new NewObject(
                            buckets,
                            upload.partId(Integer.toString(number)),
                            upload.encryption().forCopyOf(source, request.rights()))) {
                source.copyTo(part);
                String etag = addPart(request, upload, number, part);
                return xml -> xml.text("LastModified", clock.instant()).text("ETag", etag);
            }
        };
        return new SlowReply(request.http(), "CopyPartResult", upload.encryption())
                .start(work, workers, SlowReply.PERIOD);
    }

    private static int partNumber(S3Request request) {
        request.allow("uploadId", "partNumber");
        int number = request.number("partNumber", 0);
        if (number < 1 || number > MAX_PARTS) {
            throw S3Errors.invalidArgument(
                    "Part number must be an integer between 1 and " + MAX_PARTS + ", inclusive.");
        }
        return number;
    }

    /** Adds a part to its upload, unless that has ended meanwhile. Returns its ETag. */
    private String addPart(S3Request request, Upload upload, int number, NewObject content) throws IOException {
        Part part = new Part(
                upload.partId(Integer.toString(number)), content.finishEtag(), content.size(), content.encryption());
        synchronized (upload) {
            find(request);
            upload.parts().remove(number);
            content.publish(Map::of);
            upload.parts().put(number, part);
        }
        return part.etag();
    }

    /** If a condition or a checksum fails, the upload stays as it was. */
    CompletionStage<Response> complete(S3Request request) throws IOException {
        request.allow("uploadId");
        request.allowHeaders(Conditions.WRITE_HEADERS);
        Upload upload = findToWrite(request);
        Conditions conditions = Conditions.ofWrite(request, buckets);
        List<Map<String, String>> listed = Xml.read(request.body(), "Part").entries();
        SlowReply.Work work = () -> {
            synchronized (upload) {
                List<Part> parts = listedParts(find(request), listed);
                String etag = join(upload, parts, Checksums.ofWholeObject(request.headers()), conditions);
                remove(upload);
                return xml -> xml.text("Bucket", upload.target().bucket())
                        .text("Key", upload.target().key())
                        .text("ETag", etag);
            }
        };
        return new SlowReply(request.http(), "CompleteMultipartUploadResult", upload.encryption())
                .start(work, workers, SlowReply.PERIOD);
    }

    /** Writes the parts as one object, and returns its ETag. */
    private String join(Upload upload, List<Part> parts, Map<String, String> expected, Conditions conditions)
            throws IOException {
        String etag = etagOf(parts);
        S3Encryption encryption = encryptionOf(parts);
        Checksums checksums = new Checksums(expected.keySet());
        byte[] piece = new byte[PIECE_BYTES];
        try (ObjectWriter whole = buckets.upload(
                upload.target(),
                ObjectKeys.dataKeyFor(buckets, upload.target(), encryption.key()),
                conditions.publishing(encryption.storedWith(upload.headers()), etag))) {
            for (Part part : parts) {
                try (InputStream content = buckets.read(part.object(), 0)) {
                    for (int count; (count = content.read(piece)) >= 0; ) {
                        checksums.update(ByteBuffer.wrap(piece, 0, count));
                        whole.write(piece, 0, count);
                    }
                }
            }
            checksums.verify(expected);
            whole.commit();
        }
        return etag;
    }

    Response abort(S3Request request) throws IOException {
        request.allow("uploadId");
        remove(find(request));
        return request.emptyReply(204);
    }

    /** ListMultipartUploads. The limit on uploads equals a page's size, so there is only one page. */
    Response list(S3Request request) {
        request.allow("uploads", "prefix");
        String bucket = request.target().bucket();
        String prefix = request.query().getOrDefault("prefix", "");
        List<Upload> found = uploads.values().stream()
                .filter(upload -> upload.target().bucket().equals(bucket))
                .filter(upload -> upload.target().key().startsWith(prefix))
                .sorted(Comparator.comparing(upload -> upload.target().key(), Listing.ORDER))
                .toList();
        return request.xmlReply(
                "ListMultipartUploadsResult",
                xml -> xml.text("Bucket", bucket)
                        .text("IsTruncated", false)
                        .each("Upload", found, upload -> upload::describe));
    }

    void expire() throws IOException {
        for (Upload upload : uploads.values()) {
            if (upload.initiated().plus(MAX_AGE).isBefore(clock.instant())) {
                remove(upload);
            }
        }
    }

    private void remove(Upload upload) throws IOException {
        synchronized (upload) {
            uploads.remove(upload.id());
            buckets.forEach(upload.partId(""), buckets::delete);
        }
    }

    /** As on S3, an encrypted multipart upload needs the right to decrypt as well as to encrypt. */
    private Upload findToWrite(S3Request request) {
        Upload upload = find(request);
        MasterKey key = upload.encryption().key();
        if (key != null) {
            request.rights().requireToEncrypt(key);
            request.rights().requireToDecrypt(key);
        }
        return upload;
    }

    private Upload find(S3Request request) {
        Upload upload = uploads.get(request.query().getOrDefault("uploadId", ""));
        if (upload == null || !upload.target().equals(request.target())) {
            throw new AwsException(
                    404, "NoSuchUpload", "The specified upload does not exist. It may have been aborted or completed.");
        }
        return upload;
    }

    private static List<Part> listedParts(Upload upload, List<Map<String, String>> listed) {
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

    /**
     * Returns the encryption of the whole object. In a plain upload, one part copied from an encrypted object encrypts
     * it all.
     */
    private static S3Encryption encryptionOf(List<Part> parts) {
        return parts.stream()
                .map(Part::encryption)
                .filter(used -> used.key() != null)
                .findAny()
                .orElse(S3Encryption.NONE);
    }

    private static String etagOf(List<Part> parts) {
        MessageDigest md5 = Digests.newMd5();
        parts.forEach(part -> md5.update(HexFormat.of().parseHex(part.etag().replace("\"", ""))));
        return '"' + HexFormat.of().formatHex(md5.digest()) + "-" + parts.size() + '"';
    }
}
