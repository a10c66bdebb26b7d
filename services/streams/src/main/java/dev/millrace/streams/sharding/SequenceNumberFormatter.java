package dev.millrace.streams.sharding;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.math.BigInteger;

/** Formats a shard's sequence numbers incrementally, for a reader that goes through its records in order. */
public final class SequenceNumberFormatter {
    // What one position adds to a number. Adding it costs a fraction of converting all 186 bits.
    private static final byte[] STEP = BigInteger.ONE.shiftLeft(80).toString().getBytes(US_ASCII);

    private final long epoch;
    private final int shard;
    private byte[] digits = {};
    private long nextPosition = -1;
    private long second;

    public SequenceNumberFormatter(StreamShard shard) {
        this(shard.epoch(), shard.index());
    }

    public SequenceNumberFormatter(long epoch, int shard) {
        this.epoch = epoch;
        this.shard = shard;
    }

    /** The result is valid until the next call. */
    public byte[] ascii(long position, long arrivalMillis) {
        if (position == nextPosition && arrivalMillis / 1000 == second) {
            addStep();
        } else {
            digits = new SequenceNumber(epoch, shard, position, false, arrivalMillis / 1000).ascii();
            second = arrivalMillis / 1000;
        }
        nextPosition = position + 1;
        return digits;
    }

    private void addStep() {
        int carry = 0;
        for (int at = digits.length - 1, from = STEP.length - 1; from >= 0 || carry > 0; at--, from--) {
            int sum = digits[at] + carry + (from >= 0 ? STEP[from] - '0' : 0);
            // Without a branch, which the processor could not predict.
            carry = ('9' - sum) >>> 31;
            digits[at] = (byte) (sum - 10 * carry);
        }
    }
}
