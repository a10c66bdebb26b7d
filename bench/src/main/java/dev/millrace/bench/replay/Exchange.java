package dev.millrace.bench.replay;

import dev.millrace.bench.load.BenchFailure;
import dev.millrace.bench.load.Encoding;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseDecoder;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Pairs the one request under way on a channel with its reply. Only the channel's event loop may use it. */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for a channel to close.
final class Exchange extends SimpleChannelInboundHandler<HttpObject> {
    private final ReplyScanner scanner;
    private @Nullable CompletableFuture<Reply> awaited;
    private boolean keepAlive;

    Exchange(Encoding encoding) {
        this.scanner = ReplyScanner.of(encoding);
    }

    static HttpResponseDecoder decoder() {
        // Passes on whatever was read as one piece, uncopied.
        return new HttpResponseDecoder(new HttpDecoderConfig().setMaxChunkSize(Integer.MAX_VALUE));
    }

    void expect(CompletableFuture<Reply> reply) {
        awaited = reply;
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, HttpObject message) {
        if (message.decoderResult().isFailure()) {
            exceptionCaught(context, message.decoderResult().cause());
            return;
        }
        if (message instanceof HttpResponse head) {
            keepAlive = HttpUtil.isKeepAlive(head);
            scanner.begin(head.status().code());
        }
        if (message instanceof HttpContent piece) {
            scanner.scan(piece.content());
        }
        if (message instanceof LastHttpContent) {
            if (!keepAlive) {
                context.close();
            }
            Reply reply = scanner.finish();
            settle(future -> future.complete(reply));
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        settle(future ->
                future.completeExceptionally(new BenchFailure("the server closed the connection during a call")));
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        settle(future -> future.completeExceptionally(new BenchFailure("the connection failed during a call", cause)));
        context.close();
    }

    private void settle(Consumer<CompletableFuture<Reply>> how) {
        CompletableFuture<Reply> future = awaited;
        awaited = null;
        if (future != null) {
            how.accept(future);
        }
    }
}
