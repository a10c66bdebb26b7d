package dev.millrace.acceptance.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import software.amazon.awssdk.services.kinesis.model.ChildShard;
import software.amazon.awssdk.services.kinesis.model.Record;
import software.amazon.awssdk.services.kinesis.model.Shard;

/**
 * Reads a stream as the KCL does. It lists the shards only to begin, or when one of its own has expired; otherwise it
 * learns of children from the end of their parents, and starts a child once all of its parents are done.
 */
abstract class LineageReader {
    // A shard without a checkpoint is read from its oldest record.
    private final Map<String, String> checkpoints = new HashMap<>();
    private final TreeMap<String, List<String>> parentsOfUnfinished = new TreeMap<>();
    private final Set<String> finished = new HashSet<>();
    private int recordsAccountedFor;

    /** What a shard held after a checkpoint. It has children exactly if it has ended. */
    record Stretch(List<Record> records, String checkpoint, List<ChildShard> children) {}

    /** Reads up to the tip, or to the end. The checkpoint may be null. */
    abstract Stretch read(Server server, TestStream stream, String shardId, String checkpoint);

    final void catchUpAndCheck(Server server, TestStream stream, Ledger ledger) {
        discoverIfLost(stream.shards());
        List<Record> seen = new ArrayList<>();
        // A child's id is above those of its parents, so one pass in that order reaches every descendant.
        for (String id = parentsOfUnfinished.firstKey(); id != null; id = parentsOfUnfinished.higherKey(id)) {
            assertThat(parentsOfUnfinished.get(id)).noneMatch(parentsOfUnfinished::containsKey);
            Stretch stretch = read(server, stream, id, checkpoints.get(id));
            seen.addAll(stretch.records());
            checkpoints.put(id, stretch.checkpoint());
            if (!stretch.children().isEmpty()) {
                parentsOfUnfinished.remove(id);
                finished.add(id);
                stretch.children().forEach(child -> parentsOfUnfinished.put(child.shardId(), child.parentShards()));
            }
        }
        assertThat(parentsOfUnfinished.keySet())
                .containsExactlyElementsOf(
                        stream.openShards().stream().map(Shard::shardId).toList());
        ledger.assertSeenSince(recordsAccountedFor, seen);
        recordsAccountedFor = ledger.size();
    }

    private void discoverIfLost(List<Shard> listed) {
        Set<String> ids = listed.stream().map(Shard::shardId).collect(Collectors.toSet());
        if (parentsOfUnfinished.keySet().retainAll(ids) || parentsOfUnfinished.isEmpty()) {
            listed.stream()
                    .filter(shard -> !finished.contains(shard.shardId()))
                    .forEach(shard -> parentsOfUnfinished.put(
                            shard.shardId(),
                            Stream.of(shard.parentShardId(), shard.adjacentParentShardId())
                                    .filter(Objects::nonNull)
                                    .toList()));
        }
    }
}
