package dev.millrace.s3;

import dev.millrace.objects.local.StoredObject;
import io.netty.handler.codec.DateFormatter;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The conditions of RFC 9110, on an object that is read or copied. */
final class ReadConditions {
    static final List<String> HEADERS =
            List.of("if-match", "if-none-match", "if-modified-since", "if-unmodified-since", "if-range");

    private ReadConditions() {}

    /**
     * Returns true for "not modified", and throws if a precondition fails. The headers' names start with {@code
     * prefix}.
     */
    static boolean isUnchanged(Map<String, String> headers, String prefix, StoredObject object) {
        String match = headers.get(prefix + "if-match");
        if (match != null
                ? !matches(match, object)
                : isModifiedSince(headers.get(prefix + "if-unmodified-since"), object)
                        .orElse(false)) {
            throw S3Errors.preconditionFailed();
        }
        String noneMatch = headers.get(prefix + "if-none-match");
        return noneMatch != null
                ? matches(noneMatch, object)
                : !isModifiedSince(headers.get(prefix + "if-modified-since"), object)
                        .orElse(true);
    }

    static boolean matches(String etags, StoredObject object) {
        return Stream.of(etags.split(",", -1))
                .map(etag -> etag.strip().replace("\"", ""))
                .anyMatch(etag -> etag.equals("*") || object.etag().equals('"' + etag + '"'));
    }

    private static Optional<Boolean> isModifiedSince(@Nullable String date, StoredObject object) {
        return Optional.ofNullable(date)
                .map(DateFormatter::parseHttpDate)
                .map(since ->
                        object.modified().getEpochSecond() > since.toInstant().getEpochSecond());
    }
}
