package dev.millrace.streams.sharding;

import java.math.BigInteger;
import java.util.List;
import java.util.stream.IntStream;
import software.amazon.awssdk.services.kinesis.model.HashKeyRange;

/** The hash keys that one shard owns. Both ends are inclusive, as on the wire. */
public record KeyRange(BigInteger first, BigInteger last) {
    public KeyRange {
        if (first.signum() < 0 || first.compareTo(last) > 0 || last.compareTo(HashKey.SPACE) >= 0) {
            throw new IllegalArgumentException("Not a range of hash keys: " + first + ".." + last);
        }
    }

    /** Divides the whole space as AWS does: equally, with the remainder going to the last range. */
    public static List<KeyRange> even(int count) {
        BigInteger width = HashKey.SPACE.divide(BigInteger.valueOf(count));
        return IntStream.range(0, count)
                .mapToObj(index -> {
                    BigInteger first = width.multiply(BigInteger.valueOf(index));
                    BigInteger next = index == count - 1 ? HashKey.SPACE : first.add(width);
                    return new KeyRange(first, next.subtract(BigInteger.ONE));
                })
                .toList();
    }

    public BigInteger width() {
        return last.subtract(first).add(BigInteger.ONE);
    }

    /** Returns the first key of the upper half. */
    public BigInteger middle() {
        return first.add(width().shiftRight(1));
    }

    KeyRange below(BigInteger key) {
        return new KeyRange(first, key.subtract(BigInteger.ONE));
    }

    KeyRange from(BigInteger key) {
        return new KeyRange(key, last);
    }

    public boolean contains(BigInteger key) {
        return key.compareTo(first) >= 0 && key.compareTo(last) <= 0;
    }

    public boolean precedes(KeyRange next) {
        return last.add(BigInteger.ONE).equals(next.first);
    }

    HashKeyRange describe() {
        return HashKeyRange.builder()
                .startingHashKey(first.toString())
                .endingHashKey(last.toString())
                .build();
    }
}
