package dev.millrace.streams.activity;

import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.toMap;

import java.util.List;
import java.util.stream.Stream;

/** Where in a stream the recent traffic went. Nodes send it to each other as JSON. Idle shards are left out. */
public record ShardsReport(List<Shard> shards, List<Key> keys) {
    private static final int MAX_KEYS = 20;

    /** What one shard stored, refused and gave out in the last minute. */
    public record Shard(int index, long records, long bytes, long throttled, long readBytes) {
        Shard plus(Shard other) {
            return new Shard(
                    index,
                    records + other.records,
                    bytes + other.bytes,
                    throttled + other.throttled,
                    readBytes + other.readBytes);
        }
    }

    /** What was sent with one partition key, the throttled records included. */
    public record Key(String key, int shard, long records, long bytes, long throttled) {
        Key plus(Key later) {
            return new Key(key, later.shard, records + later.records, bytes + later.bytes, throttled + later.throttled);
        }
    }

    ShardsReport plus(ShardsReport other) {
        return new ShardsReport(
                List.copyOf(Stream.concat(shards.stream(), other.shards.stream())
                        .collect(toMap(Shard::index, shard -> shard, Shard::plus))
                        .values()),
                hottest(Stream.concat(keys.stream(), other.keys.stream())));
    }

    static List<Key> hottest(Stream<Key> counts) {
        return counts.collect(toMap(Key::key, key -> key, Key::plus)).values().stream()
                .sorted(comparingLong((Key key) -> -HotKeys.loadOf(key.records(), key.bytes()))
                        .thenComparing(Key::key))
                .limit(MAX_KEYS)
                .toList();
    }
}
