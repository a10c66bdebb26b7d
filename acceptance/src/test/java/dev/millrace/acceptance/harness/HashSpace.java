package dev.millrace.acceptance.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigInteger;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import software.amazon.awssdk.services.kinesis.model.Shard;

/** The 128-bit space that shards divide. */
public final class HashSpace {
    public static final BigInteger SIZE = BigInteger.ONE.shiftLeft(128);
    public static final BigInteger MIDDLE = SIZE.shiftRight(1);

    private HashSpace() {}

    public static BigInteger firstKey(Shard shard) {
        return new BigInteger(shard.hashKeyRange().startingHashKey());
    }

    public static BigInteger lastKey(Shard shard) {
        return new BigInteger(shard.hashKeyRange().endingHashKey());
    }

    /** Returns where each range starts, in order, and asserts that the ranges have no gap and no overlap. */
    public static List<BigInteger> firstKeys(List<Shard> open) {
        List<Shard> inOrder = inOrder(open);
        BigInteger next = BigInteger.ZERO;
        for (Shard shard : inOrder) {
            assertThat(firstKey(shard)).as("the start of %s", shard).isEqualTo(next);
            next = lastKey(shard).add(BigInteger.ONE);
        }
        assertThat(next).isEqualTo(SIZE);
        return inOrder.stream().map(HashSpace::firstKey).toList();
    }

    public static List<Shard> inOrder(List<Shard> shards) {
        return shards.stream().sorted(Comparator.comparing(HashSpace::firstKey)).toList();
    }

    /** Returns where each of so many equal ranges starts. */
    public static List<BigInteger> even(int count) {
        BigInteger width = SIZE.divide(BigInteger.valueOf(count));
        return IntStream.range(0, count)
                .mapToObj(index -> width.multiply(BigInteger.valueOf(index)))
                .toList();
    }

    /** Allows for rounding. */
    public static void assertEven(List<Shard> open, int count) {
        assertThat(firstKeys(open))
                .zipSatisfy(
                        even(count),
                        (actual, ideal) ->
                                assertThat(actual.subtract(ideal).abs()).isLessThan(BigInteger.valueOf(1000)));
    }
}
