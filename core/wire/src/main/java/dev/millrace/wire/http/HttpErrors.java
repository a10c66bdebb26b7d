package dev.millrace.wire.http;

import dev.millrace.wire.AwsException;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2FrameStreamException;
import java.io.IOException;

/** What can be wrong with a request before any service sees it. */
final class HttpErrors {
    private HttpErrors() {}

    static AwsException malformed(HttpObject part) {
        return AwsException.client(
                "MalformedHttpRequestException",
                String.valueOf(part.decoderResult().cause().getMessage()));
    }

    static AwsException tlsRequired() {
        return AwsException.client("AccessDeniedException", "This server requires TLS. Use an https:// endpoint.");
    }

    static AwsException tooLarge() {
        return new AwsException(
                413,
                "RequestEntityTooLargeException",
                "A request body holds at most " + BufferedRequest.MAX_BODY_BYTES + " bytes.");
    }

    static AwsException busy() {
        return new AwsException(
                503, "ServiceUnavailableException", "Too many request bodies are arriving at once. Try again.");
    }

    static AwsException stalled() {
        return new AwsException(408, "RequestTimeoutException", "The request body stopped arriving.");
    }

    static AwsException cutOff() {
        return AwsException.client("IncompleteBody", "The connection closed before the end of the request body.");
    }

    /** Whether a connection failed through the network or the client's bytes, and so is not worth a log line. */
    static boolean isClientsDoing(Throwable cause) {
        return cause instanceof IOException
                || cause instanceof DecoderException
                || cause instanceof Http2Exception
                || cause instanceof Http2FrameStreamException;
    }
}
