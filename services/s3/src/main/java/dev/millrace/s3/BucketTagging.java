package dev.millrace.s3;

import dev.millrace.objects.local.LocalBuckets;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.TagChange;
import dev.millrace.wire.http.Response;
import java.io.IOException;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** GetBucketTagging, PutBucketTagging and DeleteBucketTagging. */
record BucketTagging(LocalBuckets buckets) {

    private static final Pattern KEY = Pattern.compile("\\P{Cc}{1,128}");
    private static final Pattern VALUE = Pattern.compile("\\P{Cc}{0,256}");

    Response get(S3Request request) throws IOException {
        request.allow("tagging");
        Map<String, String> tags = buckets.tagsOf(request.target().bucket());
        if (tags.isEmpty()) {
            throw new AwsException(404, "NoSuchTagSet", "The TagSet does not exist");
        }
        return Xml.respond(
                request.http(),
                200,
                "Tagging",
                xml -> xml.element("TagSet", set -> {
                    for (Map.Entry<String, String> tag : tags.entrySet()) {
                        set.element(
                                "Tag", entry -> entry.text("Key", tag.getKey()).text("Value", tag.getValue()));
                    }
                }));
    }

    Response put(S3Request request) throws IOException {
        request.allow("tagging");
        buckets.replaceTags(request.target().bucket(), parse(Payload.of(request), "TagSet"));
        return request.emptyReply(204);
    }

    Response delete(S3Request request) throws IOException {
        request.allow("tagging");
        buckets.replaceTags(request.target().bucket(), Map.of());
        return request.emptyReply(204);
    }

    static Map<String, String> parse(byte[] document, String listName) {
        Map<String, String> tags = new TreeMap<>();
        for (Map<String, String> tag : Xml.readList(document, listName)) {
            String key = tag.getOrDefault("Key", "");
            String value = tag.getOrDefault("Value", "");
            if (!KEY.matcher(key).matches() || !VALUE.matcher(value).matches()) {
                throw invalid(
                        "A tag's key has 1 to 128 characters and its value up to 256, and none is a control character.");
            }
            if (tags.put(key, value) != null) {
                throw invalid("Two tags have the key " + key + ".");
            }
        }
        return TagChange.initial(tags, count -> invalid("A bucket has at most " + TagChange.MAX_TAGS + " tags."));
    }

    private static AwsException invalid(String message) {
        return new AwsException(400, "InvalidTag", message);
    }
}
