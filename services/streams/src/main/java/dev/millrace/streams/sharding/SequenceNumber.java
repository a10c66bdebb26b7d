package dev.millrace.streams.sharding;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.math.BigInteger;
import java.util.Optional;

/**
 * A sequence number in AWS's layout, which the KCL's validator checks. It has 186 bits, and so always 56 digits.
 *
 * <pre>
 * 184-185  2                          72-79  0, or 255 for "just after this position"
 * 148-183  the shard's epoch          36-71  arrival time, in seconds
 * 144-147  low bits of the shard       4-35  the shard
 *  80-143  position in the log          0-3  2
 * </pre>
 *
 * Numbers rise within a shard by their position, and from parent to child by the epoch.
 *
 * @param between whether this is no record's number, but lies between the position and the next
 */
public record SequenceNumber(long epoch, int shard, long position, boolean between, long arrivalSecond) {
    /** The position in a closed shard's EndingSequenceNumber. */
    public static final long END_POSITION = Long.MAX_VALUE;

    private static final int BITS = 186;
    private static final int DIGITS = 56;
    private static final long MASK_36 = (1L << 36) - 1;
    private static final long MASK_32 = (1L << 32) - 1;
    private static final int DIGITS_PER_GROUP = 8;
    private static final long GROUP = 100_000_000;

    /** Reads a string of digits. Returns nothing if it does not have this layout. */
    public static Optional<SequenceNumber> parse(String digits) {
        BigInteger bits = new BigInteger(digits);
        SequenceNumber number = new SequenceNumber(
                bits.shiftRight(148).longValue() & MASK_36,
                bits.shiftRight(4).intValue(),
                bits.shiftRight(80).longValue(),
                bits.testBit(72),
                bits.shiftRight(36).longValue() & MASK_36);
        boolean wellFormed = bits.bitLength() == BITS && number.shard >= 0 && number.position >= 0;
        return wellFormed && number.toString().equals(digits) ? Optional.of(number) : Optional.empty();
    }

    /** Returns the position from which a read starts AT this number, or AFTER it. */
    public long startPosition(boolean after) {
        return (after || between) && position != END_POSITION ? position + 1 : position;
    }

    /** Returns the digits. BigInteger would take several times as long, for every record written and read. */
    public byte[] ascii() {
        long high = 2L << 56 | epoch << 20 | (shard & 0xfL) << 16 | position >>> 48;
        long middle = position << 16 | (between ? 0xff00 : 0) | arrivalSecond >>> 28;
        long low = arrivalSecond << 36 | (long) shard << 4 | 2;
        long[] words = {high >>> 32, high & MASK_32, middle >>> 32, middle & MASK_32, low >>> 32, low & MASK_32};
        byte[] digits = new byte[DIGITS];
        for (int end = DIGITS, firstWord = 0; end > 0; end -= DIGITS_PER_GROUP) {
            long remainder = 0;
            for (int word = firstWord; word < words.length; word++) {
                long dividend = remainder << 32 | words[word];
                words[word] = dividend / GROUP;
                remainder = dividend - words[word] * GROUP;
            }
            if (words[firstWord] == 0 && firstWord < words.length - 1) {
                firstWord++;
            }
            for (int at = end - 1, rest = (int) remainder; at >= end - DIGITS_PER_GROUP; at--, rest /= 10) {
                digits[at] = (byte) ('0' + rest % 10);
            }
        }
        return digits;
    }

    @Override
    public String toString() {
        return new String(ascii(), US_ASCII);
    }
}
