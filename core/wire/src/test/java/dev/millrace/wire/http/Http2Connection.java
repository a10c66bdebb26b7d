package dev.millrace.wire.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.DefaultHttp2HeadersDecoder;
import io.netty.handler.codec.http2.DefaultHttp2HeadersEncoder;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2Flags;
import io.netty.handler.codec.http2.Http2FrameTypes;
import io.netty.handler.codec.http2.Http2Headers;
import java.io.EOFException;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;

/** Speaks HTTP/2 by prior knowledge, one stream at a time. It reads only when it has to. */
final class Http2Connection extends Connection {
    private static final int FRAME_BYTES = 16_384;
    private static final int SERVERS_WINDOW = 256 << 10;
    private static final int OWN_WINDOW = 1 << 30;

    private final DefaultHttp2HeadersEncoder encoder = new DefaultHttp2HeadersEncoder();
    private final DefaultHttp2HeadersDecoder decoder = new DefaultHttp2HeadersDecoder();
    private final Deque<Reply> replies = new ArrayDeque<>();
    private final StringBuilder replyBody = new StringBuilder();
    private Map<String, String> replyHeaders = Map.of();
    private int stream = -1;
    private int window;
    private boolean acknowledgedSettings;
    private int replyWindow = OWN_WINDOW;

    Http2Connection(int port) throws IOException {
        super(port);
    }

    /** Call before the first request, to leave the server no window for the bodies of replies. */
    void closeWindow() {
        replyWindow = 0;
    }

    void ping() throws IOException {
        sendBytes(frame(Http2FrameTypes.PING, 0, 0, Unpooled.copyLong(0)));
    }

    @Override
    byte[] head(String method, String path, Map<String, String> headers) throws IOException {
        ByteBuf bytes = Unpooled.buffer();
        if (stream < 0) {
            bytes.writeBytes(Http2CodecUtil.connectionPrefaceBuf());
            ByteBuf settings = Unpooled.buffer()
                    .writeChar(Http2CodecUtil.SETTINGS_INITIAL_WINDOW_SIZE)
                    .writeInt(replyWindow);
            bytes.writeBytes(frame(Http2FrameTypes.SETTINGS, 0, 0, settings));
            bytes.writeBytes(frame(Http2FrameTypes.WINDOW_UPDATE, 0, 0, Unpooled.copyInt(OWN_WINDOW)));
        }
        stream += 2;
        window = SERVERS_WINDOW;
        Http2Headers head = new DefaultHttp2Headers()
                .method(method)
                .path(path)
                .scheme("http")
                .authority("localhost");
        headers.forEach(head::add);
        ByteBuf block = Unpooled.buffer();
        try {
            encoder.encodeHeaders(stream, head, block);
        } catch (Http2Exception e) {
            throw new IOException(e);
        }
        return ByteBufUtil.getBytes(
                bytes.writeBytes(frame(Http2FrameTypes.HEADERS, Http2Flags.END_HEADERS, stream, block)));
    }

    @Override
    void sendBody(String part) throws IOException {
        // The server's wider window counts only from our acknowledgement.
        while (!acknowledgedSettings && part.length() > FRAME_BYTES) {
            readFrame();
        }
        ByteBuf rest = Unpooled.wrappedBuffer(part.getBytes(ISO_8859_1));
        while (rest.isReadable()) {
            while (window == 0) {
                readFrame();
            }
            int length = Math.min(rest.readableBytes(), Math.min(window, FRAME_BYTES));
            window -= length;
            sendBytes(frame(Http2FrameTypes.DATA, 0, stream, rest.readSlice(length)));
        }
    }

    @Override
    void endBody() throws IOException {
        sendBytes(frame(Http2FrameTypes.DATA, Http2Flags.END_STREAM, stream, Unpooled.EMPTY_BUFFER));
    }

    @Override
    Reply readReply() throws IOException {
        while (replies.isEmpty()) {
            readFrame();
        }
        return replies.remove();
    }

    private void readFrame() throws IOException {
        int lengthAndType = in.readInt();
        Http2Flags flags = new Http2Flags((short) in.readUnsignedByte());
        boolean ours = in.readInt() == stream;
        byte[] bytes = new byte[lengthAndType >>> 8];
        in.readFully(bytes);
        ByteBuf payload = Unpooled.wrappedBuffer(bytes);
        byte type = (byte) lengthAndType;
        if (type == Http2FrameTypes.SETTINGS && !flags.ack()) {
            sendBytes(frame(Http2FrameTypes.SETTINGS, Http2Flags.ACK, 0, Unpooled.EMPTY_BUFFER));
            acknowledgedSettings = true;
        } else if (ours) {
            switch (type) {
                case Http2FrameTypes.WINDOW_UPDATE -> window += payload.readInt();
                case Http2FrameTypes.HEADERS -> replyHeaders = decode(payload);
                case Http2FrameTypes.DATA -> replyBody.append(payload.toString(ISO_8859_1));
                default -> throw new EOFException("The server reset the stream");
            }
            if (flags.endOfStream()
                    || (type == Http2FrameTypes.HEADERS
                            && replyHeaders.get(":status").equals("100"))) {
                replies.add(
                        new Reply(Integer.parseInt(replyHeaders.get(":status")), replyHeaders, replyBody.toString()));
                replyBody.setLength(0);
            }
        }
    }

    private Map<String, String> decode(ByteBuf block) throws IOException {
        Map<String, String> headers = new HashMap<>();
        try {
            decoder.decodeHeaders(stream, block)
                    .forEach(header -> headers.put(
                            header.getKey().toString(), header.getValue().toString()));
        } catch (Http2Exception e) {
            throw new IOException(e);
        }
        return headers;
    }

    private static byte[] frame(byte type, int flags, int stream, ByteBuf payload) {
        return ByteBufUtil.getBytes(Unpooled.buffer()
                .writeMedium(payload.readableBytes())
                .writeByte(type)
                .writeByte(flags)
                .writeInt(stream)
                .writeBytes(payload));
    }
}
