package dev.millrace.wire.http;

import java.nio.ByteBuffer;

/** Inspects a request's body piece by piece, and throws if the body does not match the request's headers. */
public interface BodyCheck {
    /** The piece is valid only during the call. */
    void update(ByteBuffer piece);

    void finish();
}
