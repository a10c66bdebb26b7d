package dev.millrace.lake.s3;

import dev.millrace.lake.buckets.LocalBuckets;
import dev.millrace.lake.buckets.StoredObject;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.http.Response;
import io.netty.handler.codec.DateFormatter;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpMethod;
import java.io.IOException;
import java.util.Date;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** GetObject and HeadObject. */
final class ObjectReads {
    private static final Pattern RANGE = Pattern.compile("bytes=(?:(\\d{1,18})-(\\d{1,18})?|-(\\d{1,18}))");

    private final LocalBuckets buckets;
    private final Executor workers;

    private record Span(long start, long length, boolean partial) {}

    ObjectReads(LocalBuckets buckets, Executor workers) {
        this.buckets = buckets;
        this.workers = workers;
    }

    Response read(S3Request request) throws IOException {
        request.allowOnlyVersion();
        LocalBuckets.Opened opened = buckets.open(request.target()).orElseThrow(S3Errors::noSuchKey);
        boolean handedOver = false;
        try {
            StoredObject object = opened.object();
            if (isUnchanged(request.headers(), object)) {
                return request.emptyReply(304).with(HttpHeaderNames.ETAG, object.etag());
            }
            Span span = spanOf(request.headers().getOrDefault("range", ""), object.size());
            int status = span.partial() ? 206 : 200;
            handedOver = request.http().method().equals(HttpMethod.GET);
            Response response = handedOver
                    ? request.http()
                            .respondWithStream(
                                    status,
                                    HttpHeaderValues.APPLICATION_OCTET_STREAM,
                                    reply -> new Download(opened.from(span.start()), span.length(), reply, workers)
                                            .start())
                    : request.http().respond(status, HttpHeaderValues.APPLICATION_OCTET_STREAM, body -> {});
            return describe(response, object, span);
        } finally {
            if (!handedOver) {
                opened.close();
            }
        }
    }

    private static Response describe(Response response, StoredObject object, Span span) {
        object.headers().forEach(response::with);
        if (span.partial()) {
            response.with(
                    HttpHeaderNames.CONTENT_RANGE,
                    "bytes " + span.start() + "-" + (span.start() + span.length() - 1) + "/" + object.size());
        }
        return response.with(HttpHeaderNames.CONTENT_LENGTH, Long.toString(span.length()))
                .with(HttpHeaderNames.ACCEPT_RANGES, HttpHeaderValues.BYTES)
                .with(HttpHeaderNames.LAST_MODIFIED, DateFormatter.format(Date.from(object.modified())))
                // An object may be a page, which a browser must not run with this server's origin.
                .with(HttpHeaderNames.CONTENT_SECURITY_POLICY, "sandbox")
                .with("x-content-type-options", "nosniff");
    }

    /** Applies the conditions of RFC 9110, in its order. */
    private static boolean isUnchanged(Map<String, String> headers, StoredObject object) {
        String match = headers.get("if-match");
        if (match != null
                ? !matches(match, object)
                : isModifiedSince(headers.get("if-unmodified-since"), object).orElse(false)) {
            throw new AwsException(
                    412, "PreconditionFailed", "At least one of the pre-conditions you specified did not hold.");
        }
        String noneMatch = headers.get("if-none-match");
        return noneMatch != null
                ? matches(noneMatch, object)
                : !isModifiedSince(headers.get("if-modified-since"), object).orElse(true);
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

    /** As on S3, anything but one well-formed range asks for the whole object. */
    private static Span spanOf(String header, long size) {
        Matcher range = RANGE.matcher(header);
        if (!range.matches()) {
            return new Span(0, size, false);
        }
        long start = range.group(3) != null
                ? Math.max(0, size - Long.parseLong(range.group(3)))
                : Long.parseLong(range.group(1));
        long last = range.group(2) != null ? Long.parseLong(range.group(2)) : Long.MAX_VALUE;
        if (last < start) {
            return new Span(0, size, false);
        }
        if (start >= size) {
            throw new AwsException(416, "InvalidRange", "The requested range is not satisfiable.");
        }
        return new Span(start, Math.min(last, size - 1) - start + 1, true);
    }
}
