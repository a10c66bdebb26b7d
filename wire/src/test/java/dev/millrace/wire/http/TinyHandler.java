package dev.millrace.wire.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.millrace.wire.AwsException;
import io.netty.buffer.ByteBufUtil;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicInteger;

/** A handler with one path for each way of answering. Its errors have their type for a body. */
final class TinyHandler implements HttpHandler {
    /** More than the buffers of a socket hold. */
    static final int LARGE_BYTES = 24 << 20;

    final AtomicInteger calls = new AtomicInteger();
    final CompletableFuture<Void> release = new CompletableFuture<>();
    final CompletableFuture<ReplyStream> opened = new CompletableFuture<>();

    @Override
    public CompletionStage<Response> handle(Request request) {
        byte[] body = ByteBufUtil.getBytes(request.body());
        CompletionStage<Response> answer = switch (request.uri()) {
            case "/echo" -> completedFuture(respond(request, 200, body));
            case "/held" -> release.thenApplyAsync(released -> respond(request, 200, body));
            case "/never" -> new CompletableFuture<>();
            case "/large" -> completedFuture(respond(request, 200, new byte[LARGE_BYTES]));
            case "/memory" -> completedFuture(respond(request, 200, request.isReplyMemoryShort() ? "short" : "ample"));
            case "/stream" -> completedFuture(request.respondWithStream(200, "text/plain", opened::complete));
            default -> failedFuture(new IllegalStateException("No such path"));
        };
        calls.incrementAndGet();
        return answer;
    }

    @Override
    public Response refuse(Request request, AwsException error) {
        return respond(request, error.status(), error.type());
    }

    private static Response respond(Request request, int status, String text) {
        return respond(request, status, text.getBytes(UTF_8));
    }

    private static Response respond(Request request, int status, byte[] body) {
        return request.respond(status, "text/plain", out -> {
            try {
                out.write(body);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }
}
