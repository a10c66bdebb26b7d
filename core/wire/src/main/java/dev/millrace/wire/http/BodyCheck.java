package dev.millrace.wire.http;

import java.nio.ByteBuffer;

/** Sees a request's body piece by piece, and throws if it is not what the request's head promised. */
public interface BodyCheck {
    /** The piece is valid only during the call. */
    void update(ByteBuffer piece);

    void finish();
}
