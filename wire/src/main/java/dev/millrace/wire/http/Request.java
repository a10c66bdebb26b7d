package dev.millrace.wire.http;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import java.io.OutputStream;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** An HTTP request of either version, with its whole body. */
public final class Request {
    private final HttpRequest head;
    private final ByteBuf body;
    private final Channel channel;
    private final ReplyMemory replyMemory;

    Request(HttpRequest head, ByteBuf body, Channel channel, ReplyMemory replyMemory) {
        this.head = head;
        this.body = body;
        this.channel = channel;
        this.replyMemory = replyMemory;
    }

    public HttpMethod method() {
        return head.method();
    }

    public String uri() {
        return head.uri();
    }

    public @Nullable String header(CharSequence name) {
        return head.headers().get(name);
    }

    /** Backed by an array, and valid only until {@link HttpHandler#handle} returns. */
    public ByteBuf body() {
        return body;
    }

    /** The thread that owns the connection. Short work that follows a wait belongs here. */
    public ScheduledExecutorService eventLoop() {
        return channel.eventLoop();
    }

    /** Builds a response, on any thread. */
    public Response respond(int status, CharSequence contentType, Consumer<OutputStream> writer) {
        return new Response(status, contentType, new ReplyBody(channel.alloc(), replyMemory).fill(writer), null);
    }

    /** Builds a response whose body is streamed. {@code onOpen} is always called, on the event loop. */
    public Response respondWithStream(CharSequence contentType, Consumer<ReplyStream> onOpen) {
        return new Response(200, contentType, new ReplyBody(channel.alloc(), replyMemory), onOpen);
    }

    /** Whether unread replies hold too much memory. A reply that can end early, as a page of records can, should. */
    public boolean isReplyMemoryShort() {
        return replyMemory.isShort();
    }
}
