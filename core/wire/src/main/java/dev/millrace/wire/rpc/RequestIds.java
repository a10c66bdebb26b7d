package dev.millrace.wire.rpc;

import dev.millrace.wire.http.Response;
import io.netty.util.AsciiString;
import java.util.Base64;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;

/** Gives each reply the two ids that AWS's have. They need to be unique, not secret. */
final class RequestIds {
    static final AsciiString REQUEST_ID = AsciiString.cached("x-amzn-RequestId");
    private static final AsciiString EXTENDED_ID = AsciiString.cached("x-amz-id-2");
    private static final int EXTENDED_ID_BYTES = 72;

    private RequestIds() {}

    static Response stamp(Response response) {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        byte[] extended = new byte[EXTENDED_ID_BYTES];
        random.nextBytes(extended);
        return response.with(REQUEST_ID, new UUID(random.nextLong(), random.nextLong()).toString())
                .with(EXTENDED_ID, new AsciiString(Base64.getEncoder().encode(extended), false));
    }
}
