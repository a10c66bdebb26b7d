package dev.millrace.bench.replay;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;

/** The JSON string being scanned, which may span buffers. As characters it is the bytes that were kept of it. */
final class JsonString implements CharSequence {
    // An iterator has at most 512 characters. Only an error message can be cut short.
    private static final int MOST_KEPT_BYTES = 1024;
    private static final long EACH_BYTE = 0x0101010101010101L;
    private static final long HIGH_BITS = EACH_BYTE << 7;

    private final byte[] kept = new byte[MOST_KEPT_BYTES];
    private int keptLength;
    private int room;
    private long fullLength;
    private int trailingPadding;
    private State state = State.CLOSED;
    private int hexDigitsLeft;
    private int escapedChar;

    private enum State {
        CLOSED,
        PLAIN,
        AFTER_BACKSLASH,
        IN_HEX
    }

    void openToKeep() {
        open(MOST_KEPT_BYTES);
    }

    void openToMeasure() {
        open(0);
    }

    void abandon() {
        state = State.CLOSED;
    }

    boolean isOpen() {
        return state != State.CLOSED;
    }

    /** Consumes at least one byte of a little-endian buffer, and returns the index of the first that it left. */
    int scan(ByteBuffer bytes, int from) {
        if (state != State.PLAIN) {
            unescape(bytes.get(from));
            return from + 1;
        }
        int end = endOfPlainRun(bytes, from);
        append(bytes, from, end);
        if (end == bytes.limit()) {
            return end;
        }
        byte next = bytes.get(end);
        switch (next) {
            case '"' -> state = State.CLOSED;
            case '\\' -> state = State.AFTER_BACKSLASH;
            default -> append(next);
        }
        return end + 1;
    }

    /** How many bytes the string stands for, if it is base64. */
    long base64Bytes() {
        return (fullLength - trailingPadding) * 3 / 4;
    }

    @Override
    public int length() {
        return keptLength;
    }

    @Override
    public char charAt(int index) {
        return (char) (kept[index] & 0xff);
    }

    @Override
    public CharSequence subSequence(int start, int end) {
        return new StringBuilder(this).subSequence(start, end);
    }

    @Override
    public String toString() {
        return new String(kept, 0, keptLength, UTF_8);
    }

    private void open(int bytesToKeep) {
        state = State.PLAIN;
        room = bytesToKeep;
        keptLength = 0;
        fullLength = 0;
        trailingPadding = 0;
    }

    /** Never passes a quote or a backslash. It may stop earlier: at a space, say, or near the end of the buffer. */
    private static int endOfPlainRun(ByteBuffer bytes, int from) {
        int at = from;
        for (int lastWord = bytes.limit() - Long.BYTES; at <= lastWord; at += Long.BYTES) {
            long word = bytes.getLong(at);
            // Eight bytes at once: a subtraction wraps, and sets the high bit, in those up to '"' and in '\'.
            long stops = ((word - ('"' + 1) * EACH_BYTE) | ((word ^ ('\\' * EACH_BYTE)) - EACH_BYTE)) & HIGH_BITS;
            if (stops != 0) {
                return at + Long.numberOfTrailingZeros(stops) / Byte.SIZE;
            }
        }
        return at;
    }

    private void unescape(byte next) {
        if (state == State.IN_HEX) {
            escapedChar = escapedChar * 16 + Character.digit(next, 16);
            if (--hexDigitsLeft == 0) {
                append(escapedChar < 0x80 ? (byte) escapedChar : (byte) '?');
                state = State.PLAIN;
            }
        } else if (next == 'u') {
            state = State.IN_HEX;
            hexDigitsLeft = 4;
            escapedChar = 0;
        } else {
            // The other escapes are control characters, which can only be in a message.
            append(next == '"' || next == '\\' || next == '/' ? next : (byte) ' ');
            state = State.PLAIN;
        }
    }

    private void append(ByteBuffer bytes, int from, int end) {
        int keep = Math.min(end - from, room - keptLength);
        if (keep > 0) {
            bytes.get(from, kept, keptLength, keep);
            keptLength += keep;
        }
        fullLength += end - from;
        for (int at = Math.max(from, end - 2); at < end; at++) {
            notePadding(bytes.get(at));
        }
    }

    private void append(byte next) {
        if (keptLength < room) {
            kept[keptLength++] = next;
        }
        fullLength++;
        notePadding(next);
    }

    private void notePadding(byte next) {
        trailingPadding = next == '=' ? trailingPadding + 1 : 0;
    }
}
