package dev.millrace.wire.codec;

import java.io.IOException;

/** The members of a structure, ready to be written. */
@FunctionalInterface
public interface Members {
    void writeTo(Output out) throws IOException;
}
