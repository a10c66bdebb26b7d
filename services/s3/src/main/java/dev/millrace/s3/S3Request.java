package dev.millrace.s3;

import dev.millrace.access.buckets.BucketRights;
import dev.millrace.objects.ObjectId;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.http.Request;
import dev.millrace.wire.http.Response;
import io.netty.buffer.ByteBufUtil;
import io.netty.handler.codec.http.HttpHeaderValidationUtil;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A path-style request, copied out of Netty's buffers so that a worker can use it.
 *
 * @param rights those of its caller
 * @param headers by their names in lower case
 */
@SuppressWarnings("ArrayRecordComponent") // Requests are not compared.
record S3Request(
        Request http,
        BucketRights rights,
        ObjectId target,
        Map<String, String> query,
        Map<String, String> headers,
        byte[] body) {
    private static final Set<String> NOT_PARAMETERS =
            Set.of("x-id", "AWSAccessKeyId", "Expires", "Signature", "content-md5", "content-type");

    /** With user metadata, these are the headers that an object keeps. */
    static final Set<String> STORED = Set.of(
            "cache-control", "content-disposition", "content-encoding", "content-language", "content-type", "expires");

    private static final String USER_METADATA = "x-amz-meta-";
    private static final int MAX_METADATA_BYTES = 2048;

    // A header with one of these prefixes is refused, unless the operation allows it.
    private static final List<String> REFUSED = List.of(
            "x-amz-copy-source",
            "x-amz-server-side-encryption",
            "x-amz-tagging",
            "x-amz-grant-",
            "x-amz-object-lock-",
            "x-amz-website-redirect-location",
            "x-amz-write-offset-bytes",
            "if-");

    static S3Request of(Request http, BucketRights rights) {
        Map<String, String> query = new LinkedHashMap<>();
        String[] path;
        try {
            QueryStringDecoder uri =
                    QueryStringDecoder.builder().semicolonIsNormalChar(true).build(http.uri());
            uri.parameters().forEach((name, values) -> query.put(name, values.get(0)));
            path = uri.path().split("/", 3);
        } catch (IllegalArgumentException e) {
            throw new AwsException(400, "InvalidURI", "Couldn't parse the specified URI.");
        }
        Map<String, String> headers = new HashMap<>();
        http.headers()
                .forEach(header -> headers.merge(
                        header.getKey().toLowerCase(Locale.ROOT),
                        header.getValue(),
                        (first, next) -> first + "," + next));
        moveHeaders(query, headers);
        // False is the default, so the header can be ignored.
        headers.remove("x-amz-server-side-encryption-bucket-key-enabled", "false");
        ObjectId target = new ObjectId(path.length > 1 ? path[1] : "", path.length > 2 ? path[2] : "");
        return new S3Request(http, rights, target, query, headers, ByteBufUtil.getBytes(http.body()));
    }

    /**
     * Moves a presigned URL's x-amz- parameters to the headers, and drops its signature and the SDKs' operation name.
     */
    private static void moveHeaders(Map<String, String> query, Map<String, String> headers) {
        // The JavaScript SDK presigns a PutObject with the checksum of an empty body, whatever will be sent.
        query.remove("x-amz-checksum-crc32", "AAAAAA==");
        query.forEach((name, value) -> {
            if (isAmz(name)) {
                headers.putIfAbsent(name.toLowerCase(Locale.ROOT), headerValue("An x-amz- parameter", value));
            }
        });
        query.keySet().removeIf(name -> isAmz(name) || NOT_PARAMETERS.contains(name));
    }

    private static boolean isAmz(String parameter) {
        return parameter.toLowerCase(Locale.ROOT).startsWith("x-amz-");
    }

    boolean isRead() {
        return http.method().equals(HttpMethod.GET) || http.method().equals(HttpMethod.HEAD);
    }

    /** Refuses all other parameters, because in S3 a parameter can select another operation. */
    void allow(String... parameters) {
        for (String name : query.keySet()) {
            if (!List.of(parameters).contains(name)) {
                throw S3Errors.notImplemented("The parameter '" + name + "' on this request");
            }
        }
    }

    /** As {@link #allow}, but the request may also name the one version that an object has. */
    void allowOnlyVersion(String... parameters) {
        query.remove("versionId", ObjectLists.ONLY_VERSION);
        allow(parameters);
    }

    int number(String parameter, int fallback) {
        String text = query.getOrDefault(parameter, Integer.toString(fallback));
        if (!text.matches("\\d{1,18}")) {
            throw S3Errors.invalidArgument(parameter + " must be a whole number that is not negative.");
        }
        return (int) Math.min(Integer.MAX_VALUE, Long.parseLong(text));
    }

    /** Refuses the headers of features that the operation does not implement, so that none is silently ignored. */
    void allowHeaders(List<?>... served) {
        for (String name : headers.keySet()) {
            if (REFUSED.stream().anyMatch(name::startsWith)
                    && Stream.of(served).noneMatch(names -> names.contains(name))) {
                throw S3Errors.notImplemented("The header " + name + " on this request");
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
            if (header.getKey().startsWith(USER_METADATA)) {
                metadataBytes += header.getKey().length()
                        - USER_METADATA.length()
                        + header.getValue().length();
            }
        }
        if (metadataBytes > MAX_METADATA_BYTES) {
            throw new AwsException(
                    400, "MetadataTooLarge", "Your metadata headers exceed the maximum allowed metadata size.");
        }
        return stored;
    }

    /** Returns the text of a parameter as the value of a header, if it can be one. */
    static String headerValue(String parameter, String text) {
        if (text.chars().anyMatch(letter -> letter > 0xff || Character.isISOControl(letter))) {
            throw S3Errors.invalidArgument(parameter + " must be text in ISO-8859-1, without control characters.");
        }
        return text.strip();
    }

    Response xmlReply(String root, Xml.Content content) {
        return Xml.respond(http, 200, root, content);
    }

    Response emptyReply(int status) {
        return http.respond(status, Xml.CONTENT_TYPE, body -> {});
    }
}
