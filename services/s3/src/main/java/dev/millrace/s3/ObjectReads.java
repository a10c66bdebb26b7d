package dev.millrace.s3;

import dev.millrace.objects.local.LocalBuckets;
import dev.millrace.objects.local.StoredObject;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.http.Response;
import io.netty.handler.codec.DateFormatter;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpMethod;
import java.io.IOException;
import java.io.InputStream;
import java.util.Date;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** GetObject, HeadObject and GetObjectTagging. */
record ObjectReads(LocalBuckets buckets, Executor workers) {
    private static final Pattern RANGE = Pattern.compile("bytes=(?:(\\d{1,18})-(\\d{1,18})?|-(\\d{1,18}))");

    private record Span(long start, long length, boolean partial) {}

    Response read(S3Request request) throws IOException {
        Map<String, String> overrides = takeOverrides(request.query());
        request.allowOnlyVersion();
        LocalBuckets.Opened opened = buckets.open(request.target()).orElseThrow(S3Errors::noSuchKey);
        boolean handedOver = false;
        try {
            StoredObject object = opened.object();
            if (Conditions.isUnchanged(request.headers(), "", object)) {
                return request.emptyReply(304).with(HttpHeaderNames.ETAG, object.etag());
            }
            Span span = spanOf(request.headers().getOrDefault("range", ""), object.size());
            int status = span.partial() ? 206 : 200;
            S3Encryption encryption = S3Encryption.of(opened);
            Response response;
            if (request.http().method().equals(HttpMethod.GET)) {
                InputStream content = opened.file().read(span.start(), request.rights()::unwrap);
                response = request.http()
                        .respondWithStream(
                                status,
                                HttpHeaderValues.APPLICATION_OCTET_STREAM,
                                reply -> new Download(content, span.length(), reply, workers).start());
                handedOver = true;
            } else {
                response = request.http().respond(status, HttpHeaderValues.APPLICATION_OCTET_STREAM, body -> {});
            }
            overrides.forEach(encryption.describe(describe(response, object, span))::with);
            return response;
        } finally {
            if (!handedOver) {
                opened.close();
            }
        }
    }

    /** GetObjectTagging, which tools call before they copy an object in parts. No object has tags. */
    Response tags(S3Request request) throws IOException {
        request.allowOnlyVersion("tagging");
        if (buckets.describe(request.target()).isEmpty()) {
            throw S3Errors.noSuchKey();
        }
        return request.xmlReply("Tagging", xml -> xml.element("TagSet", none -> {}));
    }

    /** Removes the response-* parameters from the query, and returns the headers that they set. */
    private static Map<String, String> takeOverrides(Map<String, String> query) {
        Map<String, String> overrides = new HashMap<>();
        for (String header : S3Request.STORED) {
            String value = query.remove("response-" + header);
            if (value != null) {
                overrides.put(header, S3Request.headerValue("response-" + header, value));
            }
        }
        return overrides;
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
                // An object may be HTML, which a browser must not run with this server's origin.
                .with(HttpHeaderNames.CONTENT_SECURITY_POLICY, "sandbox")
                .with("x-content-type-options", "nosniff");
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
