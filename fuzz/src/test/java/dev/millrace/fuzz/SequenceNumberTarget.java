package dev.millrace.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.streams.sharding.SequenceNumber;
import dev.millrace.streams.sharding.ShardIds;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.model.Constraint;
import dev.millrace.wire.model.Violations;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * The input is read as a sequence number and as a shard id, and its bytes as the bits of a number. What parses is
 * spelled back as it came.
 */
final class SequenceNumberTarget implements Target {
    // Every caller checks this before it parses.
    private final Constraint digits =
            Body.constraintsOf("streams").of("GetShardIteratorRequest.StartingSequenceNumber");

    @Override
    public boolean accepts(byte[] input) {
        String text = new String(input, UTF_8);
        OptionalInt shard = ShardIds.parse(text);
        shard.ifPresent(
                index -> assertThat(ShardIds.parse(ShardIds.format(index))).hasValue(index));
        spellsAsBigIntegerDoes(ByteBuffer.wrap(Arrays.copyOf(input, 32)));
        return parses(text) || shard.isPresent();
    }

    private boolean parses(String text) {
        Violations violations = new Violations();
        digits.check(text, () -> "number", violations);
        try {
            violations.throwIfAny();
        } catch (AwsException refused) {
            return false;
        }
        Optional<SequenceNumber> number = SequenceNumber.parse(text);
        number.ifPresent(read -> {
            assertThat(read).hasToString(text);
            assertThat(read.startPosition(true)).isGreaterThanOrEqualTo(read.position());
        });
        return number.isPresent();
    }

    private static void spellsAsBigIntegerDoes(ByteBuffer bits) {
        SequenceNumber number = new SequenceNumber(
                bits.getLong() >>> 28,
                bits.getInt() >>> 1,
                bits.getLong() >>> 1,
                bits.get() < 0,
                bits.getLong() >>> 28);
        BigInteger expected = field(2, 184)
                .or(field(number.epoch(), 148))
                .or(field(number.shard() & 0xf, 144))
                .or(field(number.position(), 80))
                .or(field(number.between() ? 255 : 0, 72))
                .or(field(number.arrivalSecond(), 36))
                .or(field(number.shard(), 4))
                .or(field(2, 0));
        assertThat(number).hasToString(expected.toString());
        assertThat(SequenceNumber.parse(expected.toString())).contains(number);
    }

    private static BigInteger field(long value, int lowestBit) {
        return BigInteger.valueOf(value).shiftLeft(lowestBit);
    }

    @Override
    public List<byte[]> seeds() {
        return Target.texts(
                new SequenceNumber(1_700_000_000, 3, 1L << 30, false, 1_700_000_001).toString(),
                new SequenceNumber(0, 0, SequenceNumber.END_POSITION, true, 0).toString(),
                ShardIds.format(7));
    }
}
