package dev.millrace.wire.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.wire.http.Request;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.security.GeneralSecurityException;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.StringJoiner;
import java.util.TreeMap;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/** A URL for S3 that is presigned with Signature Version 2, as boto3's are by default. */
final class SigV2Query {
    private static final String HMAC = "HmacSHA1";
    private static final String AMZ = "x-amz-";

    // The signature covers only these parameters. Each parameter that selects an operation must be among them.
    private static final Set<String> SUBRESOURCES = Set.of(
            "accelerate",
            "acl",
            "analytics",
            "cors",
            "delete",
            "inventory",
            "lifecycle",
            "location",
            "logging",
            "metrics",
            "notification",
            "object-lock",
            "partNumber",
            "policy",
            "replication",
            "requestPayment",
            "restore",
            "select",
            "select-type",
            "tagging",
            "torrent",
            "uploadId",
            "uploads",
            "versionId",
            "versioning",
            "versions",
            "website");

    private final Request request;
    private final Map<String, List<String>> query;

    private SigV2Query(Request request, Map<String, List<String>> query) {
        this.request = request;
        this.query = query;
    }

    /** Returns null for a request that is not presigned in this way. */
    static @Nullable SigV2Query of(Request request) {
        if (request.header(HttpHeaderNames.AUTHORIZATION) != null) {
            return null;
        }
        Map<String, List<String>> query = SigV4Authorization.queryOf(request);
        return query.containsKey("AWSAccessKeyId") ? new SigV2Query(request, query) : null;
    }

    String accessKeyId() {
        return SigV4Authorization.required(query, "AWSAccessKeyId");
    }

    @Nullable
    String sessionToken() {
        return amzHeaders().get("x-amz-security-token");
    }

    Instant expires() {
        String seconds = SigV4Authorization.required(query, "Expires");
        if (!seconds.matches("\\d{1,12}")) {
            throw SigV4Authorization.incomplete("Expires must be a number of seconds since 1970.");
        }
        return Instant.ofEpochSecond(Long.parseLong(seconds));
    }

    void verify(String secret) {
        String expected;
        try {
            Mac mac = Mac.getInstance(HMAC);
            mac.init(new SecretKeySpec(secret.getBytes(UTF_8), HMAC));
            expected = Base64.getEncoder()
                    .encodeToString(mac.doFinal(stringToSign().getBytes(UTF_8)));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("Every JDK has " + HMAC, e);
        }
        if (!Hashes.isSame(SigV4Authorization.required(query, "Signature"), expected)) {
            throw Signature.mismatch();
        }
    }

    private String stringToSign() {
        StringJoiner lines = new StringJoiner("\n")
                .add(request.method().name())
                .add(String.join(",", request.headers("content-md5")))
                .add(String.join(",", request.headers("content-type")))
                .add(SigV4Authorization.required(query, "Expires"));
        amzHeaders().forEach((name, value) -> lines.add(name + ":" + value));
        return lines.add(resource()).toString();
    }

    /** A presigned URL may carry these headers as parameters. A real header counts first. */
    private SortedMap<String, String> amzHeaders() {
        SortedMap<String, String> headers = new TreeMap<>();
        request.headers()
                .forEach(header -> headers.merge(
                        header.getKey().toLowerCase(Locale.ROOT),
                        header.getValue().strip(),
                        (first, next) -> first + "," + next));
        query.forEach((name, values) -> headers.putIfAbsent(name.toLowerCase(Locale.ROOT), values.get(0)));
        headers.keySet().removeIf(name -> !name.startsWith(AMZ));
        // With a line break, one header could pass for two.
        if (headers.entrySet().stream().anyMatch(header -> (header.getKey() + header.getValue()).contains("\n"))) {
            throw SigV4Authorization.incomplete("An x-amz- parameter holds a line break.");
        }
        return headers;
    }

    private String resource() {
        StringJoiner parameters = new StringJoiner("&", "?", "").setEmptyValue("");
        new TreeMap<>(query).forEach((name, values) -> {
            if (SUBRESOURCES.contains(name) || name.startsWith("response-")) {
                parameters.add(values.get(0).isEmpty() ? name : name + "=" + values.get(0));
            }
        });
        String path = new QueryStringDecoder(request.uri()).rawPath();
        // A bucket is signed with a slash after its name, whether the URL has one or not.
        return path + (path.length() > 1 && path.indexOf('/', 1) < 0 ? "/" : "") + parameters;
    }
}
