package dev.millrace.s3;

import dev.millrace.wire.http.ReplyBody;
import dev.millrace.wire.http.ReplyStream;
import dev.millrace.wire.http.Request;
import dev.millrace.wire.http.Response;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Answers a call that copies much data, and so may outlast a client's read timeout. Like S3, it sends status 200 early,
 * then spaces, and then the result or an error. SDKs expect this of copies and of CompleteMultipartUpload.
 *
 * <p>Only the connection's event loop uses its state.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write closes the connection, and the work goes on.
final class SlowReply {
    static final Duration PERIOD = Duration.ofSeconds(10);

    private final Request request;
    private final String root;
    private final S3Encryption encryption;
    private final CompletableFuture<Response> response = new CompletableFuture<>();
    private final CompletableFuture<ReplyStream> stream = new CompletableFuture<>();

    interface Work {
        /** Returns the content of the result's root element. */
        Xml.Content run() throws IOException;
    }

    /** {@code encryption} is what the request has asked for. */
    SlowReply(Request request, String root, S3Encryption encryption) {
        this.request = request;
        this.root = root;
        this.encryption = encryption;
    }

    CompletionStage<Response> start(Work work, Executor workers, Duration period) {
        CompletableFuture<Xml.Content> result = CompletableFuture.supplyAsync(
                () -> {
                    try {
                        return work.run();
                    } catch (IOException e) {
                        throw new CompletionException(e);
                    }
                },
                workers);
        Future<?> timer = request.eventLoop()
                .scheduleWithFixedDelay(this::keepAlive, period.toNanos(), period.toNanos(), TimeUnit.NANOSECONDS);
        result.whenCompleteAsync(
                (content, failure) -> {
                    timer.cancel(false);
                    finish(content, failure);
                },
                request.eventLoop());
        return response;
    }

    private void keepAlive() {
        if (response.isDone()) {
            send(body -> Xml.writeText(body, " "));
        } else {
            send(body -> Xml.writeText(body, Xml.DECLARATION));
            response.complete(encryption.describe(request.respondWithStream(200, Xml.CONTENT_TYPE, stream::complete)));
        }
    }

    private void finish(Xml.Content content, @Nullable Throwable failure) {
        if (response.isDone()) {
            Xml.Content ending = failure == null ? content : S3Errors.contentOf(S3Errors.of(failure));
            send(body -> Xml.writeRoot(body, failure == null ? root : Xml.ERROR, ending));
            stream.thenAccept(ReplyStream::end);
        } else if (failure != null) {
            response.completeExceptionally(failure);
        } else {
            response.complete(encryption.describe(Xml.respond(request, 200, root, content)));
        }
    }

    private void send(Consumer<ReplyBody> writer) {
        stream.thenAccept(open -> open.send(open.newPiece().fill(writer)));
    }
}
