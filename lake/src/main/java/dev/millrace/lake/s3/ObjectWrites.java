package dev.millrace.lake.s3;

import dev.millrace.lake.buckets.LocalBuckets;
import dev.millrace.lake.buckets.ObjectId;
import dev.millrace.lake.buckets.ObjectWriter;
import dev.millrace.lake.buckets.StoredObject;
import dev.millrace.wire.http.Response;
import io.netty.handler.codec.http.HttpHeaderNames;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** PutObject, DeleteObject and DeleteObjects. */
final class ObjectWrites {
    private static final int MAX_DELETES = 1000;

    private final LocalBuckets buckets;

    ObjectWrites(LocalBuckets buckets) {
        this.buckets = buckets;
    }

    Response put(S3Request request) throws IOException {
        request.allow();
        byte[] content = Payload.of(request);
        String etag = Payload.etagOf(content);
        // File systems over S3 mark a directory with an empty object. Here directories come with their objects.
        if (content.length > 0 || !request.target().key().endsWith("/")) {
            Map<String, String> headers = request.headersToStore();
            headers.put(StoredObject.ETAG, etag);
            try (ObjectWriter object = buckets.writeWithHeaders(storable(buckets, request.target()), headers)) {
                object.write(content);
                object.commit();
            }
        }
        return request.emptyReply(200).with(HttpHeaderNames.ETAG, etag);
    }

    Response delete(S3Request request) throws IOException {
        request.allowOnlyVersion();
        buckets.delete(request.target());
        return request.emptyReply(204);
    }

    /** What a DeleteObjects call asks for. */
    record Deletions(List<ObjectId> objects, boolean quiet) {}

    static Deletions deletionsOf(S3Request request) {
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
        return Xml.respond(request.http(), 200, "DeleteResult", xml -> {
            for (ObjectId object : deletions.quiet() ? List.<ObjectId>of() : deletions.objects()) {
                xml.element("Deleted", deleted -> deleted.text("Key", object.key()));
            }
        });
    }

    static ObjectId storable(LocalBuckets buckets, ObjectId object) {
        buckets.objectionTo(object).ifPresent(objection -> {
            throw S3Errors.invalidArgument(objection + ".");
        });
        return object;
    }
}
