package dev.millrace.bench.replay;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;

/** A piece of a JSON reply, small enough to stay in the nearest cache while it is scanned. */
final class Window {
    private final byte[] bytes = new byte[12 << 10];

    // The same bytes. Of the JDK's searches, only String.indexOf is vectorised.
    private String text = "";
    private int nextBackslash;

    void fillFrom(ByteBuf piece) {
        int length = Math.min(piece.readableBytes(), bytes.length);
        piece.readBytes(bytes, 0, length);
        text = new String(bytes, 0, length, ISO_8859_1);
        nextBackslash = -1;
    }

    byte[] bytes() {
        return bytes;
    }

    int length() {
        return text.length();
    }

    /**
     * Returns the index of the next quote or backslash, or the length if there is neither. Each call must start at or
     * after the previous one.
     */
    int nextQuoteOrBackslash(int from) {
        if (nextBackslash < from) {
            nextBackslash = find('\\', from);
        }
        return Math.min(nextBackslash, find('"', from));
    }

    private int find(char wanted, int from) {
        int at = text.indexOf(wanted, from);
        return at < 0 ? text.length() : at;
    }
}
