package dev.millrace.wire.http;

import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpVersion;
import java.util.Map;

/** Makes requests for the tests of other packages. */
public final class Requests {
    private Requests() {}

    public static Request post(String uri, Map<String, String> headers) {
        HttpRequest head = new DefaultHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.POST, uri);
        headers.forEach(head.headers()::set);
        return new Request(head, Unpooled.EMPTY_BUFFER, new EmbeddedChannel(), new ReplyMemory(0), false);
    }
}
