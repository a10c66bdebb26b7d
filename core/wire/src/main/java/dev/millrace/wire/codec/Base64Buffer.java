package dev.millrace.wire.codec;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;

/**
 * Base64 of small blobs without garbage. The JDK's encoder is vectorised, but it allocates its result unless it is given
 * a whole array. So a blob is copied into one of a few fixed sizes, and the text is cut to its true length.
 */
final class Base64Buffer {
    static final int MAX_BYTES = 6 << 10;

    // A multiple of three, so that the encoder adds no padding of its own.
    private static final int SIZE_STEP = 96;

    private final byte[][] inputs = new byte[MAX_BYTES / SIZE_STEP + 1][];
    private byte[] text = {};

    /** Returns the length of the encoding, which is at the start of {@link #text} until the next call. */
    int encode(ByteBuffer blob) {
        int length = blob.remaining();
        byte[] input = inputFor(length);
        blob.get(blob.position(), input, 0, length);
        int padding = Math.floorMod(-length, 3);
        Arrays.fill(input, length, length + padding, (byte) 0);
        Base64.getEncoder().encode(input, text);
        int end = (length + padding) / 3 * 4;
        Arrays.fill(text, end - padding, end, (byte) '=');
        return end;
    }

    byte[] text() {
        return text;
    }

    private byte[] inputFor(int length) {
        int steps = (length + SIZE_STEP - 1) / SIZE_STEP;
        byte[] input = inputs[steps];
        if (input == null) {
            input = new byte[steps * SIZE_STEP];
            inputs[steps] = input;
            text = Arrays.copyOf(text, Math.max(text.length, input.length / 3 * 4));
        }
        return input;
    }
}
