package dev.millrace.s3;

import dev.millrace.objects.ObjectId;
import dev.millrace.objects.local.LocalBuckets;
import dev.millrace.objects.local.StoredObject;
import io.netty.handler.codec.DateFormatter;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The conditions of RFC 9110. An instance holds those of a write, which also needs its bucket to still exist. */
record Conditions(
        LocalBuckets buckets, ObjectId target, @Nullable String match, boolean onlyIfAbsent) {
    private static final String MATCH = "if-match";
    private static final String NONE_MATCH = "if-none-match";

    static final List<String> WRITE_HEADERS = List.of(MATCH, NONE_MATCH);
    static final List<String> READ_HEADERS =
            List.of(MATCH, NONE_MATCH, "if-modified-since", "if-unmodified-since", "if-range");

    /** Reads the conditions and checks them early, so that a write that must fail stores nothing. */
    static Conditions ofWrite(S3Request request, LocalBuckets buckets) throws IOException {
        String match = request.headers().get(MATCH);
        String noneMatch = request.headers().get(NONE_MATCH);
        if (noneMatch != null && !noneMatch.equals("*")) {
            throw S3Errors.notImplemented("If-None-Match on a write, with another value than *,");
        }
        if (match != null) {
            request.rights().require("GetObject", request.target());
        }
        Conditions conditions = new Conditions(buckets, request.target(), match, noneMatch != null);
        conditions.check();
        return conditions;
    }

    /**
     * Returns a publication that checks the conditions again, atomically with the write, and stores the headers and
     * ETag.
     */
    LocalBuckets.Publication publishing(Map<String, String> headers, String etag) {
        Map<String, String> stored = new TreeMap<>(headers);
        stored.put(StoredObject.ETAG, etag);
        return () -> {
            check();
            return stored;
        };
    }

    private void check() throws IOException {
        if (!buckets.exists(target.bucket())) {
            throw S3Errors.noSuchBucket();
        }
        if (onlyIfAbsent && buckets.describe(target).isPresent()) {
            throw S3Errors.preconditionFailed();
        }
        if (match != null && !matches(match, buckets.describe(target).orElseThrow(S3Errors::noSuchKey))) {
            throw S3Errors.preconditionFailed();
        }
    }

    /**
     * Returns true for "not modified", and throws if a precondition fails. The headers' names start with {@code
     * prefix}.
     */
    static boolean isUnchanged(Map<String, String> headers, String prefix, StoredObject object) {
        String match = headers.get(prefix + MATCH);
        if (match != null
                ? !matches(match, object)
                : isModifiedSince(headers.get(prefix + "if-unmodified-since"), object)
                        .orElse(false)) {
            throw S3Errors.preconditionFailed();
        }
        String noneMatch = headers.get(prefix + NONE_MATCH);
        return noneMatch != null
                ? matches(noneMatch, object)
                : !isModifiedSince(headers.get(prefix + "if-modified-since"), object)
                        .orElse(true);
    }

    private static boolean matches(String etags, StoredObject object) {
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
