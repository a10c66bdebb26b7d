package dev.millrace.wire.codec;

import java.io.IOException;

/** Decodes the current value of an {@link Input} into a request. */
@FunctionalInterface
public interface Decoder<T> {
    T decode(Input in) throws IOException;
}
