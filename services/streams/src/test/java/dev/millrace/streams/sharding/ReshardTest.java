package dev.millrace.streams.sharding;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigInteger;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class ReshardTest {
    @Property(seed = "1", tries = 300)
    void anyReshardEndsAtItsTargetByPlainSplitsAndMerges(@ForAll long seed) {
        Random random = new Random(seed);
        ShardMap before = Reshard.to(anyBoundaries(random)).applyTo(ShardMap.even(3, 1, 0), 2, 1);
        Reshard reshard = new Reshard(anyBoundaries(random), random.nextBoolean());

        ShardMap after = reshard.applyTo(before, 100, 2);

        assertThat(after.boundaries()).isEqualTo(reshard.target());
        assertThat(after.all())
                .allMatch(shard -> shard.epoch() < 100 + reshard.generations(before))
                .hasSize(before.all().size() + reshard.creates(before));
        assertThat(before.open().stream()
                        .map(StreamShard::index)
                        .filter(index -> after.find(index).orElseThrow().closed()))
                .containsExactlyInAnyOrderElementsOf(reshard.closes(before));
        for (StreamShard shard : after.all()) {
            List<StreamShard> children = after.all().stream()
                    .filter(other -> other.parents().contains(shard.index()))
                    .toList();
            assertThat(shard.parents()).hasSizeLessThanOrEqualTo(2);
            assertThat(children.isEmpty()).isEqualTo(!shard.closed());
            assertThat(children)
                    .hasSizeLessThanOrEqualTo(2)
                    .allMatch(child -> child.index() > shard.index() && child.epoch() > shard.epoch());
            assertThat(children.stream()
                            .map(child -> overlap(child.range(), shard.range()))
                            .reduce(BigInteger::add)
                            .orElse(shard.range().width()))
                    .isEqualTo(shard.range().width());
        }
    }

    @Property(seed = "2", tries = 300)
    void growingOnlySplitsAndShrinkingOnlyMerges(@ForAll long seed) {
        Random random = new Random(seed);
        Boundaries start = anyBoundaries(random);
        int more = start.count() + random.nextInt(20);
        int fewer = 1 + random.nextInt(start.count());

        assertThat(start.splitTo(more).firstKeys()).hasSize(more).containsAll(start.firstKeys());
        assertThat(start.mergedTo(fewer).firstKeys()).hasSize(fewer).isSubsetOf(start.firstKeys());
    }

    private static Boundaries anyBoundaries(Random random) {
        return Boundaries.even(1 + random.nextInt(12))
                .with(Stream.generate(() -> new BigInteger(128, random))
                        .limit(random.nextInt(3))
                        .toList());
    }

    private static BigInteger overlap(KeyRange one, KeyRange other) {
        return new KeyRange(one.first().max(other.first()), one.last().min(other.last())).width();
    }
}
