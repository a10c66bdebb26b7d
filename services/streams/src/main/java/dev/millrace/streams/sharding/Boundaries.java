package dev.millrace.streams.sharding;

import static java.util.Objects.requireNonNull;

import java.math.BigInteger;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A way to tile the hash space, as the first key of each range. Its methods work out other tilings. */
public record Boundaries(List<BigInteger> firstKeys) {
    // The boundaries of n even ranges are each off by less than n keys, because of rounding.
    private static final BigInteger ROUNDING = BigInteger.ONE.shiftLeft(20);

    public Boundaries {
        firstKeys = List.copyOf(new TreeSet<>(firstKeys));
        if (firstKeys.get(0).signum() != 0) {
            throw new IllegalArgumentException("The first range starts at " + firstKeys.get(0));
        }
    }

    public static Boundaries of(List<KeyRange> ranges) {
        return new Boundaries(ranges.stream().map(KeyRange::first).toList());
    }

    public static Boundaries even(int count) {
        return of(KeyRange.even(count));
    }

    /**
     * Divides the space evenly, but keeps an existing boundary that differs only by rounding. Moving it would create a
     * tiny shard.
     */
    public Boundaries evenedTo(int count) {
        TreeSet<BigInteger> present = new TreeSet<>(firstKeys);
        return new Boundaries(even(count).firstKeys.stream()
                .map(ideal -> {
                    BigInteger near = present.ceiling(ideal.subtract(ROUNDING));
                    return near != null && near.compareTo(ideal.add(ROUNDING)) <= 0 ? near : ideal;
                })
                .toList());
    }

    public int count() {
        return firstKeys.size();
    }

    public Boundaries with(Collection<BigInteger> keys) {
        return new Boundaries(Stream.concat(firstKeys.stream(), keys.stream()).toList());
    }

    public Boundaries without(BigInteger key) {
        return new Boundaries(
                firstKeys.stream().filter(first -> !first.equals(key)).toList());
    }

    /** Halves the widest range repeatedly, until there are {@code count} ranges. */
    public Boundaries splitTo(int count) {
        PriorityQueue<KeyRange> widestFirst = new PriorityQueue<>(
                Comparator.comparing(KeyRange::width).reversed().thenComparing(KeyRange::first));
        widestFirst.addAll(ranges());
        while (widestFirst.size() < count) {
            KeyRange widest = widestFirst.remove();
            widestFirst.add(widest.below(widest.middle()));
            widestFirst.add(widest.from(widest.middle()));
        }
        return of(List.copyOf(widestFirst));
    }

    /** Joins the narrowest pair of neighbours repeatedly, until there are {@code count} ranges. */
    public Boundaries mergedTo(int count) {
        TreeSet<BigInteger> keys = new TreeSet<>(firstKeys);
        keys.add(HashKey.SPACE);
        // A key stands for the two ranges that meet at it. Its rank depends on its neighbours, so it must be out of
        // this set while one of them changes.
        TreeSet<BigInteger> narrowestFirst = new TreeSet<>(
                Comparator.comparing((BigInteger key) -> keys.higher(key).subtract(keys.lower(key)))
                        .thenComparing(Comparator.naturalOrder()));
        narrowestFirst.addAll(firstKeys.subList(1, firstKeys.size()));
        while (keys.size() - 1 > count) {
            BigInteger removed = requireNonNull(narrowestFirst.pollFirst());
            List<BigInteger> neighbours = Stream.of(keys.lower(removed), keys.higher(removed))
                    .filter(key -> key.signum() > 0 && key.compareTo(HashKey.SPACE) < 0)
                    .toList();
            neighbours.forEach(narrowestFirst::remove);
            keys.remove(removed);
            narrowestFirst.addAll(neighbours);
        }
        return new Boundaries(List.copyOf(keys.headSet(HashKey.SPACE)));
    }

    List<KeyRange> ranges() {
        return IntStream.range(0, count())
                .mapToObj(index -> new KeyRange(
                        firstKeys.get(index),
                        (index + 1 < count() ? firstKeys.get(index + 1) : HashKey.SPACE).subtract(BigInteger.ONE)))
                .toList();
    }
}
