package dev.millrace.bench.replay;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.millrace.bench.load.BenchFailure;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.LastHttpContent;
import java.io.IOException;

/** Reads the reply to one SubscribeToShard, and passes on each record's data. It runs on the channel's event loop. */
final class EventReader extends SimpleChannelInboundHandler<HttpObject> {
    // A frame is its length, its headers' length, a checksum, the headers, the payload and another checksum.
    private static final int PRELUDE_BYTES = 12;
    private static final int CHECKSUM_BYTES = 4;

    private final JsonFactory factory;
    private final Listener listener;
    private final ByteBuf unread = Unpooled.buffer();
    private boolean accepted;

    interface Listener {
        void subscribed();

        void arrived(byte[] data);

        void failed(BenchFailure failure);
    }

    EventReader(JsonFactory factory, Listener listener) {
        this.factory = factory;
        this.listener = listener;
    }

    void fail(BenchFailure failure) {
        listener.failed(failure);
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, HttpObject message) throws IOException {
        if (message instanceof HttpResponse head && head.status().equals(HttpResponseStatus.OK)) {
            accepted = true;
            listener.subscribed();
        }
        if (message instanceof HttpContent piece) {
            unread.discardReadBytes().writeBytes(piece.content());
        }
        while (accepted
                && unread.readableBytes() >= PRELUDE_BYTES
                && unread.readableBytes() >= unread.getInt(unread.readerIndex())) {
            readFrame(unread.readSlice(unread.getInt(unread.readerIndex())));
        }
        if (message instanceof LastHttpContent) {
            fail(new BenchFailure(
                    accepted
                            ? "a subscription ended early; is its shard closed?"
                            : "SubscribeToShard was refused: " + unread.toString(UTF_8)));
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        fail(new BenchFailure("the server closed a subscription's connection"));
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        fail(new BenchFailure("a subscription failed", cause));
    }

    private void readFrame(ByteBuf frame) throws IOException {
        int start = PRELUDE_BYTES + frame.getInt(4);
        try (JsonParser payload = factory.createParser(
                frame.array(), frame.arrayOffset() + start, frame.readableBytes() - start - CHECKSUM_BYTES)) {
            for (JsonToken token; (token = payload.nextToken()) != null; ) {
                if (token.isScalarValue() && "Data".equals(payload.currentName())) {
                    listener.arrived(payload.getBinaryValue());
                } else if (token.isScalarValue() && "message".equals(payload.currentName())) {
                    fail(new BenchFailure("a subscription failed: " + payload.getText()));
                }
            }
        }
    }
}
