package dev.millrace.bench.replay;

import static java.nio.charset.StandardCharsets.UTF_8;

/** The JSON string being scanned, which may span buffers. */
final class JsonString {
    // An iterator has at most 512 characters. Only an error message can be cut short.
    private static final int MOST_KEPT_BYTES = 1024;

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

    /** Consumes bytes until the string closes or they run out, and returns the index of the first that it left. */
    int scan(Window window, int from) {
        byte[] bytes = window.bytes();
        int limit = window.length();
        int at = from;
        while (at < limit && state != State.CLOSED) {
            if (state != State.PLAIN) {
                unescape(bytes[at++]);
                continue;
            }
            int end = window.nextQuoteOrBackslash(at);
            append(bytes, at, end);
            if (end == limit) {
                return end;
            }
            state = bytes[end] == '"' ? State.CLOSED : State.AFTER_BACKSLASH;
            at = end + 1;
        }
        return at;
    }

    /** How many bytes the string stands for, if it is base64. */
    long base64Bytes() {
        return (fullLength - trailingPadding) * 3 / 4;
    }

    Member asMember() {
        return Member.named(kept, keptLength);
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

    private void append(byte[] bytes, int from, int end) {
        int keep = Math.min(end - from, room - keptLength);
        if (keep > 0) {
            System.arraycopy(bytes, from, kept, keptLength, keep);
            keptLength += keep;
        }
        fullLength += end - from;
        if (end - from > 1) {
            trailingPadding = 0;
            notePadding(bytes[end - 2]);
        }
        if (end > from) {
            notePadding(bytes[end - 1]);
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
