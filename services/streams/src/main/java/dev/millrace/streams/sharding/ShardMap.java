package dev.millrace.streams.sharding;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import software.amazon.awssdk.services.kinesis.model.ChildShard;

/** The shards of a stream. The open ones always tile the hash space: a map in which they do not cannot be built. */
public final class ShardMap {
    private final List<StreamShard> byIndex;
    private final List<StreamShard> openByRange;
    private final int[] indexes;
    private final HashKey[] firstKeys;

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public ShardMap(List<StreamShard> shards) {
        byIndex = shards.stream()
                .sorted(Comparator.comparingInt(StreamShard::index))
                .toList();
        openByRange = shards.stream()
                .filter(shard -> !shard.closed())
                .sorted(Comparator.comparing(shard -> shard.range().first()))
                .toList();
        indexes = byIndex.stream().mapToInt(StreamShard::index).toArray();
        firstKeys = openByRange.stream()
                .map(shard -> HashKey.of(shard.range().first()))
                .toArray(HashKey[]::new);
        BigInteger next = BigInteger.ZERO;
        for (StreamShard shard : openByRange) {
            if (!shard.range().first().equals(next)) {
                throw new IllegalArgumentException("A gap or overlap before " + shard);
            }
            next = shard.range().last().add(BigInteger.ONE);
        }
        if (!next.equals(HashKey.SPACE)) {
            throw new IllegalArgumentException("The open shards end at " + next);
        }
    }

    public static ShardMap even(int count, long epoch, long nowMillis) {
        List<KeyRange> ranges = KeyRange.even(count);
        return new ShardMap(IntStream.range(0, count)
                .mapToObj(index -> new StreamShard(index, ranges.get(index), epoch, List.of(), nowMillis, null))
                .toList());
    }

    /** Returns every shard, in the order of their ids. */
    @JsonValue
    public List<StreamShard> all() {
        return byIndex;
    }

    /** Returns the open shards, in the order of their ranges. */
    public List<StreamShard> open() {
        return openByRange;
    }

    /** The newest shard is always open, so ids are never reused. */
    public int nextIndex() {
        return indexes[indexes.length - 1] + 1;
    }

    public Optional<StreamShard> find(int index) {
        int at = Arrays.binarySearch(indexes, index);
        return at < 0 ? Optional.empty() : Optional.of(byIndex.get(at));
    }

    public Optional<StreamShard> find(String id) {
        OptionalInt index = ShardIds.parse(id);
        return index.isPresent() ? find(index.getAsInt()) : Optional.empty();
    }

    public StreamShard owner(HashKey key) {
        int at = Arrays.binarySearch(firstKeys, key);
        return openByRange.get(at >= 0 ? at : -at - 2);
    }

    public Boundaries boundaries() {
        return Boundaries.of(openByRange.stream().map(StreamShard::range).toList());
    }

    public List<ChildShard> describeChildren(StreamShard parent) {
        return byIndex.stream()
                .filter(shard -> shard.parents().contains(parent.index()))
                .map(child -> ChildShard.builder()
                        .shardId(child.id())
                        .parentShards(
                                child.parents().stream().map(ShardIds::format).toList())
                        .hashKeyRange(child.range().describe())
                        .build())
                .toList();
    }

    /** Drops the shards that closed before a time. Returns this same map if there are none. */
    public ShardMap withoutExpired(long horizonMillis) {
        List<StreamShard> kept = byIndex.stream()
                .filter(shard -> !shard.hadClosedBefore(horizonMillis))
                .toList();
        return kept.size() == byIndex.size() ? this : new ShardMap(kept);
    }
}
