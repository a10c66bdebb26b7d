package dev.millrace.wire.codec;

import dev.millrace.wire.AwsException;

/**
 * Bounds the tags before one CBOR value. Jackson collects them all, at several times their size, and none of its own
 * limits counts them.
 */
final class CborTags {
    private static final int MAX_IN_A_ROW = 8;

    private static final int BYTES = 2;
    private static final int TEXT = 3;
    private static final int TAG = 6;
    // The low five bits of an item's first byte are its argument, or else say that one of 1, 2, 4 or 8 bytes follows.
    private static final int ONE_BYTE = 24;
    private static final int EIGHT_BYTES = 27;

    private CborTags() {}

    /** Steps from each item's head to the next, over the content of strings. Any other fault is left to the parser. */
    static void requireFew(byte[] document, int start, int end) {
        int tags = 0;
        for (int at = start; at < end; ) {
            int type = (document[at] & 0xff) >>> 5;
            int low = document[at++] & 0x1f;
            long argument = low < ONE_BYTE ? low : 0;
            if (low >= ONE_BYTE && low <= EIGHT_BYTES) {
                for (int last = Math.min(end, at + (1 << (low - ONE_BYTE))); at < last; at++) {
                    argument = argument << 8 | (document[at] & 0xff);
                }
            }
            if (type == BYTES || type == TEXT) {
                at = argument < 0 || argument > end - at ? end : at + (int) argument;
            }
            tags = type == TAG ? tags + 1 : 0;
            if (tags > MAX_IN_A_ROW) {
                throw AwsException.serialization("A CBOR value has at most " + MAX_IN_A_ROW + " tags.");
            }
        }
    }
}
