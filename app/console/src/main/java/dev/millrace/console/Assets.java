package dev.millrace.console;

import static java.util.Objects.requireNonNull;

import dev.millrace.console.routing.OwnRoutes;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * The console's files, served from the jar. Their content security policy lets a page load and call nothing but this
 * server.
 */
final class Assets {
    private static final String PREACT = "/META-INF/resources/webjars/preact/10.27.2/dist/preact.module.js";
    private static final List<String> OWN = List.of(
            "console.css",
            "main.js",
            "api.js",
            "format.js",
            "parts.js",
            "charts.js",
            "streams.js",
            "stream.js",
            "shard-map.js",
            "records.js",
            "payload.js",
            "consumers.js",
            "deliveries.js",
            "delivery.js",
            "cost.js");
    private static final String POLICY =
            "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:;"
                    + " base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";
    private static final Map<String, String> TYPES =
            Map.of("html", "text/html", "css", "text/css", "js", "text/javascript");

    private Assets() {}

    /** Returns each file's page, by its path under the server's own prefix. */
    static Map<String, OwnRoutes.PageHandler> pages(Executor threads) {
        Map<String, OwnRoutes.PageHandler> pages = new HashMap<>();
        pages.put("", pageOf("index.html", threads));
        pages.put("console/preact.js", pageOf(PREACT, threads));
        OWN.forEach(file -> pages.put("console/" + file, pageOf(file, threads)));
        return pages;
    }

    private static OwnRoutes.PageHandler pageOf(String resource, Executor threads) {
        String type = TYPES.get(resource.substring(resource.lastIndexOf('.') + 1)) + "; charset=utf-8";
        return (caller, request) -> CompletableFuture.supplyAsync(
                () -> request.respond(200, type, body -> copy(resource, body))
                        .with(HttpHeaderNames.CONTENT_SECURITY_POLICY, POLICY)
                        .with("x-content-type-options", "nosniff")
                        .with(HttpHeaderNames.CACHE_CONTROL, HttpHeaderValues.NO_CACHE),
                threads);
    }

    private static void copy(String resource, OutputStream body) {
        try (InputStream file = requireNonNull(Assets.class.getResourceAsStream(resource), resource)) {
            file.transferTo(body);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
