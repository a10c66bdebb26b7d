package dev.millrace.streams.sharding;

import java.math.BigInteger;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * A planned change to a stream's open shards. This is a stored format.
 *
 * @param upperParentFirst whether a merged shard names the upper of its parents as its ParentShardId. Only a merge that
 *     was stored while MergeShards took either order has it
 */
public record Reshard(Boundaries target, boolean upperParentFirst) {

    public static Reshard to(Boundaries target) {
        return new Reshard(target, false);
    }

    /** Returns the indexes of the open shards that do not survive. */
    public Set<Integer> closes(ShardMap before) {
        // A sorted set, because even ranges can all share one hash code.
        Set<KeyRange> surviving =
                new TreeSet<>(Comparator.comparing(KeyRange::first).thenComparing(KeyRange::last));
        surviving.addAll(target.ranges());
        return before.open().stream()
                .filter(shard -> !surviving.contains(shard.range()))
                .map(StreamShard::index)
                .collect(Collectors.toSet());
    }

    /** Returns how many shards are open at the moment when all the splits are done, and none of the merges. */
    public int peakOpen(ShardMap before) {
        return before.boundaries().with(target.firstKeys()).count();
    }

    /** Returns how many shards it makes, short-lived ones included. */
    public int creates(ShardMap before) {
        int peak = peakOpen(before);
        return 2 * (peak - before.open().size()) + (peak - target.count());
    }

    /** Returns the most generations of shards that it makes. Splits and merges both form balanced binary trees. */
    public int generations(ShardMap before) {
        int peak = peakOpen(before);
        return BigInteger.valueOf(peak - before.open().size()).bitLength()
                + BigInteger.valueOf(peak - target.count()).bitLength();
    }

    /**
     * Splits at each new boundary, then merges across each old one, so that no shard has more than two parents.
     *
     * @param firstEpoch must be above that of every shard there is
     */
    public ShardMap applyTo(ShardMap before, long firstEpoch, long nowMillis) {
        Lineage lineage = new Lineage(before, firstEpoch, nowMillis);
        NavigableSet<BigInteger> cuts = new TreeSet<>(target.firstKeys());
        NavigableMap<BigInteger, StreamShard> pieces = new TreeMap<>();
        for (StreamShard shard : before.open()) {
            KeyRange range = shard.range();
            lineage.split(shard, List.copyOf(cuts.subSet(range.first(), false, range.last(), true)))
                    .forEach(piece -> pieces.put(piece.range().first(), piece));
        }
        for (KeyRange range : target.ranges()) {
            lineage.merge(
                    List.copyOf(pieces.subMap(range.first(), true, range.last(), true)
                            .values()),
                    upperParentFirst);
        }
        return lineage.toMap();
    }
}
