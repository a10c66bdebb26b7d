package dev.millrace.cli.client;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.partitioningBy;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import software.amazon.awssdk.services.kinesis.model.Shard;

/**
 * Says which shards may be read: those whose parents have been read to their ends, or have expired. Not thread-safe.
 */
final class Lineage {
    private final Set<String> known = new HashSet<>();
    private final Set<String> parents = new HashSet<>();
    private final Set<String> finished = new HashSet<>();
    private final List<Shard> waiting = new ArrayList<>();

    void learn(List<Shard> listed) {
        for (Shard shard : listed) {
            if (known.add(shard.shardId())) {
                waiting.add(shard);
                parentsOf(shard).forEach(parents::add);
            }
        }
    }

    boolean knowsChildrenOf(Shard shard) {
        return parents.contains(shard.shardId());
    }

    /** Notes that a shard has been read to its end, or is to be skipped. */
    void finish(Shard shard) {
        finished.add(shard.shardId());
    }

    /** Returns the shards that may now be read. Each shard is returned only once. */
    List<Shard> takeReady() {
        Map<Boolean, List<Shard>> byReadiness = waiting.stream()
                .filter(shard -> !finished.contains(shard.shardId()))
                .collect(partitioningBy(shard ->
                        parentsOf(shard).allMatch(parent -> finished.contains(parent) || !known.contains(parent))));
        waiting.clear();
        waiting.addAll(byReadiness.get(false));
        return requireNonNull(byReadiness.get(true));
    }

    static boolean isClosed(Shard shard) {
        return shard.sequenceNumberRange().endingSequenceNumber() != null;
    }

    private static Stream<String> parentsOf(Shard shard) {
        return Stream.of(shard.parentShardId(), shard.adjacentParentShardId()).filter(Objects::nonNull);
    }
}
