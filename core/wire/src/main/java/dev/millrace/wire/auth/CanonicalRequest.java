package dev.millrace.wire.auth;

import dev.millrace.wire.AwsException;
import dev.millrace.wire.http.Request;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.util.List;
import java.util.SortedMap;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.regex.Pattern;
import software.amazon.awssdk.utils.http.SdkHttpUtils;

/** A request in the form that its signature covers. */
final class CanonicalRequest {
    /** The JavaScript SDK signs this header over HTTP/2, in place of Host. It reaches this class as Host. */
    static final String AUTHORITY = ":authority";

    private static final Pattern SPACES = Pattern.compile("[ \\t]+");

    private CanonicalRequest() {}

    static String of(Request request, SigV4Authorization authorization, ErrorDialect dialect, String payloadHash) {
        StringBuilder text = new StringBuilder(512)
                .append(request.method().name())
                .append('\n')
                .append(pathOf(request, dialect))
                .append('\n')
                .append(queryOf(request))
                .append('\n');
        for (String name : authorization.signedHeaders()) {
            StringJoiner values = new StringJoiner(",", name + ":", "\n");
            request.headers(name.equals(AUTHORITY) ? "host" : name)
                    .forEach(value -> values.add(SPACES.matcher(value.strip()).replaceAll(" ")));
            text.append(values);
        }
        return text.append('\n')
                .append(String.join(";", authorization.signedHeaders()))
                .append('\n')
                .append(payloadHash)
                .toString();
    }

    /** S3 encodes a path once. Every other service encodes again what is encoded already. */
    private static String pathOf(Request request, ErrorDialect dialect) {
        QueryStringDecoder uri = new QueryStringDecoder(request.uri());
        try {
            return SdkHttpUtils.urlEncodeIgnoreSlashes(dialect == ErrorDialect.S3 ? uri.path() : uri.rawPath());
        } catch (IllegalArgumentException e) {
            throw AwsException.client("InvalidURI", "The path has a bad escape sequence.");
        }
    }

    private static String queryOf(Request request) {
        SortedMap<String, List<String>> sorted = new TreeMap<>();
        SigV4Authorization.queryOf(request).forEach((name, values) -> sorted.put(SdkHttpUtils.urlEncode(name), values));
        sorted.remove(SigV4Authorization.SIGNATURE_PARAMETER);
        StringJoiner query = new StringJoiner("&");
        sorted.forEach((name, values) ->
                values.stream().map(SdkHttpUtils::urlEncode).sorted().forEach(value -> query.add(name + "=" + value)));
        return query.toString();
    }
}
