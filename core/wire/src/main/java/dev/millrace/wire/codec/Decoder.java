package dev.millrace.wire.codec;

import java.io.IOException;

/** Turns the value that an {@link Input} stands on into a request. */
@FunctionalInterface
public interface Decoder<T> {
    T decode(Input in) throws IOException;
}
