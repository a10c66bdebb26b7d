package dev.millrace.s3;

import dev.millrace.objects.ObjectId;
import dev.millrace.objects.local.LocalBuckets;
import dev.millrace.objects.local.StoredObject;
import dev.millrace.wire.http.Response;
import io.netty.handler.codec.http.HttpHeaderNames;
import java.io.IOException;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;

/** PutObject, CopyObject, DeleteObject and DeleteObjects. */
record ObjectWrites(LocalBuckets buckets, Receiver receiver, InstantSource clock, Executor workers) {
    private static final int MAX_DELETES = 1000;
    private static final String TAGGING_DIRECTIVE = "x-amz-tagging-directive";

    CompletionStage<Response> put(S3Request request) throws IOException {
        request.allow();
        request.allowHeaders(Conditions.WRITE_HEADERS, S3Encryption.HEADERS);
        Map<String, String> headers = request.headersToStore();
        Payload payload = new Payload(request);
        // File systems over S3 mark a directory with an empty object. Accept it and store nothing: directories are
        // implicit.
        boolean marksDirectory = request.target().key().endsWith("/") && payload.mayBeEmpty();
        ObjectId target = marksDirectory ? LocalBuckets.newTemporary() : requireValidName(buckets, request.target());
        Conditions conditions = Conditions.ofWrite(request, buckets);
        S3Encryption encryption = S3Encryption.askedBy(request);
        return receiver.receive(request, payload, target, encryption, object -> {
            String etag = object.finishEtag();
            if (!marksDirectory) {
                object.publish(conditions.publishing(encryption.storedWith(headers), etag));
            } else if (object.size() > 0) {
                throw S3Errors.invalidArgument("In a local bucket, an object whose key ends in '/' must be empty.");
            }
            return encryption.describe(request.emptyReply(200).with(HttpHeaderNames.ETAG, etag));
        });
    }

    /** As on S3, the copy is encrypted as the request says, and not under the key of its source. */
    CompletionStage<Response> copy(S3Request request) throws IOException {
        request.allow();
        request.allowHeaders(
                CopySource.HEADERS, Conditions.WRITE_HEADERS, S3Encryption.HEADERS, List.of(TAGGING_DIRECTIVE));
        String directive = request.headers().getOrDefault("x-amz-metadata-directive", "COPY");
        if (!List.of("COPY", "REPLACE").contains(directive)) {
            throw S3Errors.invalidArgument("x-amz-metadata-directive must be COPY or REPLACE.");
        }
        Map<String, String> replacing = directive.equals("REPLACE") ? request.headersToStore() : null;
        ObjectId target = requireValidName(buckets, request.target());
        Conditions conditions = Conditions.ofWrite(request, buckets);
        S3Encryption encryption = S3Encryption.askedBy(request);
        SlowReply.Work work = () -> {
            try (CopySource source = CopySource.open(request, buckets);
                    NewObject object = new NewObject(buckets, target, encryption.forCopyOf(source, request.rights()))) {
                if (source.object().id().equals(target) && replacing == null && encryption.key() == null) {
                    throw S3Errors.invalidRequest(
                            "A copy of an object onto itself must change its metadata or its encryption.");
                }
                source.copyTo(object);
                String etag = object.finishEtag();
                object.publish(conditions.publishing(
                        object.encryption()
                                .storedWith(replacing == null ? source.object().headers() : replacing),
                        etag));
                Instant modified =
                        buckets.describe(target).map(StoredObject::modified).orElseGet(clock::instant);
                return xml -> xml.text("LastModified", modified).text("ETag", etag);
            }
        };
        return new SlowReply(request.http(), "CopyObjectResult", encryption).start(work, workers, SlowReply.PERIOD);
    }

    Response delete(S3Request request) throws IOException {
        request.allowOnlyVersion();
        buckets.delete(request.target());
        return request.emptyReply(204);
    }

    /** What a DeleteObjects call asks for. */
    record Deletions(List<ObjectId> objects, boolean quiet) {}

    static Deletions deletionsOf(S3Request request) throws IOException {
        request.allow("delete");
        Xml.Document document = Xml.read(Payload.of(request), "Object");
        List<Map<String, String>> objects = document.entries();
        if (objects.isEmpty()
                || objects.size() > MAX_DELETES
                || !objects.stream().allMatch(object -> object.containsKey("Key"))) {
            throw S3Errors.malformedXml();
        }
        objects.forEach(object -> object.remove("VersionId", ObjectLists.ONLY_VERSION));
        if (objects.stream().anyMatch(object -> object.size() > 1)) {
            throw S3Errors.notImplemented("A deletion by version or on a condition");
        }
        return new Deletions(
                objects.stream()
                        .flatMap(object -> object.values().stream())
                        .map(key -> new ObjectId(request.target().bucket(), key))
                        .toList(),
                Boolean.parseBoolean(document.fields().get("Quiet")));
    }

    Response deleteMany(S3Request request, Deletions deletions) throws IOException {
        for (ObjectId object : deletions.objects()) {
            buckets.delete(object);
        }
        List<ObjectId> listed = deletions.quiet() ? List.of() : deletions.objects();
        return request.xmlReply(
                "DeleteResult", xml -> xml.each("Deleted", listed, object -> entry -> entry.text("Key", object.key())));
    }

    static ObjectId requireValidName(LocalBuckets buckets, ObjectId object) {
        buckets.validate(object).ifPresent(problem -> {
            throw S3Errors.invalidArgument(problem + ".");
        });
        return object;
    }
}
