package dev.millrace.lake.s3;

import dev.millrace.lake.buckets.ObjectId;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.http.Request;
import dev.millrace.wire.http.Response;
import io.netty.buffer.ByteBufUtil;
import io.netty.handler.codec.http.HttpHeaderValidationUtil;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A request in S3's path style, in a form that outlives the event loop's call.
 *
 * @param headers by their names in lower case
 */
@SuppressWarnings("ArrayRecordComponent") // Requests are not compared.
record S3Request(Request http, ObjectId target, Map<String, String> query, Map<String, String> headers, byte[] body) {
    private static final Set<String> STORED = Set.of(
            "cache-control", "content-disposition", "content-encoding", "content-language", "content-type", "expires");
    private static final String USER_METADATA = "x-amz-meta-";
    private static final int MAX_METADATA_BYTES = 2048;

    // Each asks for something that would not happen.
    private static final List<String> REFUSED = List.of(
            "x-amz-copy-source",
            "x-amz-server-side-encryption",
            "x-amz-tagging",
            "x-amz-grant-",
            "x-amz-object-lock-",
            "x-amz-website-redirect-location",
            "x-amz-write-offset-bytes",
            "if-");

    static S3Request of(Request http) {
        Map<String, String> query = new HashMap<>();
        String[] path;
        try {
            QueryStringDecoder uri =
                    QueryStringDecoder.builder().semicolonIsNormalChar(true).build(http.uri());
            uri.parameters().forEach((name, values) -> query.put(name, values.get(0)));
            path = uri.path().split("/", 3);
        } catch (IllegalArgumentException e) {
            throw new AwsException(400, "InvalidURI", "Couldn't parse the specified URI.");
        }
        // SDKs name the operation, and presigned URLs carry their signature.
        query.keySet().removeIf(name -> name.equals("x-id") || name.startsWith("X-Amz-"));
        Map<String, String> headers = new HashMap<>();
        http.headers()
                .forEach(header -> headers.merge(
                        header.getKey().toLowerCase(Locale.ROOT),
                        header.getValue(),
                        (first, next) -> first + "," + next));
        ObjectId target = new ObjectId(path.length > 1 ? path[1] : "", path.length > 2 ? path[2] : "");
        return new S3Request(http, target, query, headers, ByteBufUtil.getBytes(http.body()));
    }

    /** Refuses any parameter but these, since it would make the request another one. */
    void allow(String... parameters) {
        query.keySet().stream()
                .filter(name -> !List.of(parameters).contains(name))
                .findAny()
                .ifPresent(name -> {
                    throw S3Errors.notImplemented("The parameter '" + name + "' on this request");
                });
    }

    /** As {@link #allow} with no parameter, but the request may name the one version that an object has. */
    void allowOnlyVersion() {
        if (ObjectLists.ONLY_VERSION.equals(query.get("versionId"))) {
            allow("versionId");
        } else {
            allow();
        }
    }

    int number(String parameter, int fallback) {
        String text = query.getOrDefault(parameter, Integer.toString(fallback));
        if (!text.matches("\\d{1,18}")) {
            throw S3Errors.invalidArgument(parameter + " must be a whole number that is not negative.");
        }
        return (int) Math.min(Integer.MAX_VALUE, Long.parseLong(text));
    }

    void refuseUnservedHeaders() {
        for (String name : headers.keySet()) {
            if (REFUSED.stream().anyMatch(name::startsWith)) {
                throw S3Errors.notImplemented("The header " + name + " on a write");
            }
        }
    }

    /** Returns the headers that an object keeps, and is served with. */
    Map<String, String> headersToStore() {
        Map<String, String> stored = new TreeMap<>(headers);
        stored.keySet().removeIf(name -> !STORED.contains(name) && !name.startsWith(USER_METADATA));
        stored.computeIfPresent("content-encoding", (name, value) -> {
            String own = Stream.of(value.split(",", -1))
                    .map(String::strip)
                    .filter(coding -> !coding.equals("aws-chunked"))
                    .collect(Collectors.joining(","));
            return own.isEmpty() ? null : own;
        });
        int metadataBytes = 0;
        for (Map.Entry<String, String> header : stored.entrySet()) {
            if (HttpHeaderValidationUtil.validateToken(header.getKey()) >= 0
                    || HttpHeaderValidationUtil.validateValidHeaderValue(header.getValue()) >= 0) {
                throw S3Errors.invalidArgument("A header holds characters that headers cannot.");
            }
            metadataBytes += header.getKey().startsWith(USER_METADATA)
                    ? header.getKey().length()
                            - USER_METADATA.length()
                            + header.getValue().length()
                    : 0;
        }
        if (metadataBytes > MAX_METADATA_BYTES) {
            throw new AwsException(
                    400, "MetadataTooLarge", "Your metadata headers exceed the maximum allowed metadata size.");
        }
        return stored;
    }

    Response emptyReply(int status) {
        return http.respond(status, Xml.CONTENT_TYPE, body -> {});
    }
}
