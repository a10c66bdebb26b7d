package dev.millrace.store.kafka.logs;

import dev.millrace.store.LogId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Where a log's shards are in its topic. This is a stored format.
 *
 * <p>Kafka cannot remove a partition. So a new shard reuses the partition of a closed shard, starting after that
 * shard's end. A topic has only as many partitions as the log has had shards open at once.
 *
 * @param slots in the order of their shards
 */
record Layout(LogId log, int shardCount, int partitions, List<Slot> slots) {
    static Layout empty(LogId log) {
        return new Layout(log, 0, 0, List.of());
    }

    Slot slot(int shard) {
        Objects.checkIndex(shard, shardCount);
        Slot forgotten = Slot.forgotten(shard);
        int index = Collections.binarySearch(slots, forgotten, Comparator.comparingInt(Slot::shard));
        return index >= 0 ? slots.get(index) : forgotten;
    }

    Layout grownTo(int count, IntPredicate unused) {
        NavigableMap<Integer, Long> freeFrom = new TreeMap<>();
        for (int partition = 0; partition < partitions; partition++) {
            freeFrom.put(partition, 0L);
        }
        // Of the slots in a partition, only the last can be open.
        for (Slot slot : slots) {
            freeFrom.compute(
                    slot.partition(), (partition, from) -> slot.closed() ? Long.valueOf(slot.end() + 1) : null);
        }
        List<Slot> grown = new ArrayList<>(slots);
        int total = partitions;
        for (int shard :
                IntStream.range(shardCount, count).filter(unused.negate()).toArray()) {
            Map.Entry<Integer, Long> free = freeFrom.isEmpty() ? Map.entry(total++, 0L) : freeFrom.pollFirstEntry();
            grown.add(new Slot(shard, free.getKey(), free.getValue(), Slot.OPEN));
        }
        return new Layout(log, Math.max(shardCount, count), total, List.copyOf(grown));
    }

    Layout changing(UnaryOperator<Slot> change) {
        return new Layout(
                log, shardCount, partitions, slots.stream().map(change).toList());
    }

    Layout forgetting(Predicate<Slot> trimmed) {
        return new Layout(
                log,
                shardCount,
                partitions,
                slots.stream().filter(trimmed.negate()).toList());
    }
}
