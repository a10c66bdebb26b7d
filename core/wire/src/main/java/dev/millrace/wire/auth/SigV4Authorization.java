package dev.millrace.wire.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.wire.AwsException;
import dev.millrace.wire.http.Request;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The signature parameters of a request, from its Authorization header or, if it is presigned, from its query.
 *
 * @param time as the signature covers it, such as 20150830T123600Z
 * @param life how long a presigned request is valid; null for any other
 */
record SigV4Authorization(
        CredentialScope scope,
        List<String> signedHeaders,
        String signature,
        String time,
        @Nullable String sessionToken,
        @Nullable Duration life) {
    static final String ALGORITHM = "AWS4-HMAC-SHA256";
    static final String SIGNATURE_PARAMETER = "X-Amz-Signature";
    static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("uuuuMMdd'T'HHmmss'Z'", Locale.ROOT).withZone(ZoneOffset.UTC);

    private static final String CREDENTIAL_PARAMETER = "X-Amz-Credential";
    private static final long LONGEST_LIFE_SECONDS = 604_800;

    /** The five parts of a Credential. */
    record CredentialScope(String accessKeyId, String day, String region, String service, String terminator) {
        /** Returns null for a request that is not signed. */
        static @Nullable CredentialScope of(Request request) {
            String authorization = request.header(HttpHeaderNames.AUTHORIZATION);
            String text = authorization != null
                    ? member(authorization, "Credential")
                    : parameter(queryOf(request), CREDENTIAL_PARAMETER);
            if (text == null) {
                return null;
            }
            String[] parts = text.split("/", -1);
            int day = parts.length - 4;
            if (day < 1) {
                throw incomplete("Credential must have the form KEY/DATE/REGION/SERVICE/aws4_request.");
            }
            return new CredentialScope(
                    String.join("/", List.of(parts).subList(0, day)),
                    parts[day],
                    parts[day + 1],
                    parts[day + 2],
                    parts[day + 3]);
        }

        String withoutKey() {
            return day + "/" + region + "/" + service + "/" + terminator;
        }
    }

    static SigV4Authorization of(Request request) {
        String authorization = request.header(HttpHeaderNames.AUTHORIZATION);
        if (authorization != null && !authorization.startsWith(ALGORITHM + " ")) {
            throw incomplete("The Authorization header must use " + ALGORITHM + ".");
        }
        CredentialScope scope = CredentialScope.of(request);
        if (scope == null) {
            throw new Refusal(Refusal.Kind.UNSIGNED, "Missing Authentication Token");
        }
        if (authorization == null) {
            return presigned(scope, queryOf(request));
        }
        String time = request.header("x-amz-date");
        if (time == null) {
            throw incomplete("Authorization header requires existence of a 'X-Amz-Date' header.");
        }
        return new SigV4Authorization(
                scope,
                List.of(member(authorization, "SignedHeaders").split(";", -1)),
                member(authorization, "Signature"),
                time,
                request.header("x-amz-security-token"),
                null);
    }

    static boolean isPresigned(Request request) {
        return request.header(HttpHeaderNames.AUTHORIZATION) == null
                && queryOf(request).containsKey(CREDENTIAL_PARAMETER);
    }

    Instant instant() {
        try {
            return TIME.parse(time, Instant::from);
        } catch (DateTimeException e) {
            throw incomplete("X-Amz-Date must be in the ISO 8601 basic format, such as 20150830T123600Z.");
        }
    }

    static Map<String, List<String>> queryOf(Request request) {
        try {
            return request.uri().indexOf('?') < 0
                    ? Map.of()
                    : new QueryStringDecoder(request.uri(), UTF_8, true, Integer.MAX_VALUE, true).parameters();
        } catch (IllegalArgumentException e) {
            throw AwsException.client("MalformedQueryString", "The query string has a bad escape sequence.");
        }
    }

    private static SigV4Authorization presigned(CredentialScope scope, Map<String, List<String>> query) {
        String seconds = required(query, "X-Amz-Expires");
        if (!required(query, "X-Amz-Algorithm").equals(ALGORITHM)) {
            throw incomplete("X-Amz-Algorithm must be " + ALGORITHM + ".");
        }
        if (!seconds.matches("\\d{1,6}") || Long.parseLong(seconds) > LONGEST_LIFE_SECONDS) {
            throw incomplete("X-Amz-Expires must be a number of seconds, up to " + LONGEST_LIFE_SECONDS + ".");
        }
        return new SigV4Authorization(
                scope,
                List.of(required(query, "X-Amz-SignedHeaders").split(";", -1)),
                required(query, SIGNATURE_PARAMETER),
                required(query, "X-Amz-Date"),
                parameter(query, "X-Amz-Security-Token"),
                Duration.ofSeconds(Long.parseLong(seconds)));
    }

    private static String member(String authorization, String name) {
        int start = authorization.indexOf(name + "=");
        if (start < 0) {
            throw incomplete("Authorization header requires '" + name + "' parameter.");
        }
        int end = authorization.indexOf(',', start);
        return authorization
                .substring(start + name.length() + 1, end < 0 ? authorization.length() : end)
                .strip();
    }

    static String required(Map<String, List<String>> query, String name) {
        String value = parameter(query, name);
        if (value == null) {
            throw incomplete("A presigned request requires the '" + name + "' parameter.");
        }
        return value;
    }

    private static @Nullable String parameter(Map<String, List<String>> query, String name) {
        List<String> values = query.get(name);
        return values == null ? null : values.get(0);
    }

    static Refusal incomplete(String message) {
        return new Refusal(Refusal.Kind.INCOMPLETE, message);
    }
}
