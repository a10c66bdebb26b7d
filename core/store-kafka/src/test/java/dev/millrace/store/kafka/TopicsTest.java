package dev.millrace.store.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.store.NoSuchLogException;
import dev.millrace.store.Page;
import dev.millrace.store.Receipt;
import dev.millrace.store.Store;
import dev.millrace.store.StoredRecord;
import dev.millrace.store.kafka.client.KafkaCalls;
import dev.millrace.store.kafka.client.KafkaSettings;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.Test;

/** What a log leaves in Kafka. */
class TopicsTest extends ClusterFixture {
    @Test
    void newShardsTakeOverThePartitionsOfClosedOnesAndSeeNoneOfTheirRecords() {
        Store node = newNode();
        for (int shards = 2; shards <= 20; shards += 2) {
            node.logs().create(log, shards);
            append(node, shards - 2, "of " + (shards - 2));
            append(node, shards - 1, "of " + (shards - 1));
            node.logs().seal(log, Set.of(shards - 2, shards - 1));
        }

        assertThat(IntStream.range(0, 20)).allMatch(shard -> read(node, shard).equals(List.of("of " + shard)));
        assertThat(partitionCount()).isEqualTo(2);
    }

    @Test
    void aChunkThatComesAfterItsShardsEndIsNobodys() {
        Store node = newNode();
        node.logs().create(log, 1);
        append(node, 0, "in time");
        node.logs().seal(log, Set.of(0));
        node.logs().create(log, 2);

        outbox().send(new TopicPartition(names.of(log), 0), FirstFormatTest.CHUNK_OF_SHARD_0)
                .join();
        append(node, 1, "child");

        assertThat(List.of(read(node, 0), read(node, 1))).containsExactly(List.of("in time"), List.of("child"));
    }

    @Test
    void kafkaFreesWhatIsTrimmedEvenOfAnIdleShardAndKeepsTheRest() {
        Store node = newNode();
        node.logs().create(log, 3);
        Stream.of(0, 1, 2).forEach(shard -> append(node, shard, "x".repeat(1 << 20)));
        node.logs().seal(log, Set.of(2));
        node.clock().advance(Duration.ofDays(100 * 365));
        append(node, 1, "a century later");

        node.logs().trim(log, node.clock().millis());

        eventually().until(() -> bytesOnDisk() < 1000);
        Store fresh = newNode();
        assertThat(List.of(read(fresh, 0), read(fresh, 1), read(fresh, 2)))
                .containsExactly(List.of(), List.of("a century later"), List.of());
        assertThat(append(fresh, 2, "late")).isEqualTo(Receipt.SEALED);
    }

    @Test
    void theTopicOfADeletedLogGoesAgainIfABrokerBringsItBack() {
        Store node = newNode();
        node.logs().create(log, 1);
        node.logs().delete(log);
        eventually().until(() -> !topics().list().contains(names.of(log)));

        outbox().send(new TopicPartition(names.of(log), 0), FirstFormatTest.CHUNK_OF_SHARD_0)
                .join();
        newNode().close();

        eventually().until(() -> !topics().list().contains(names.of(log)));
        assertThatThrownBy(() -> node.logs().create(log, 1)).isInstanceOf(NoSuchLogException.class);
    }

    @Test
    void aTopicThatIsSetToLoseDataIsRefused() {
        Store node = newNode();
        node.logs().create(log, 1);
        ConfigResource topic = new ConfigResource(ConfigResource.Type.TOPIC, names.of(log));

        KafkaCalls.await(admin.incrementalAlterConfigs(Map.of(
                        topic,
                        List.of(new AlterConfigOp(
                                new ConfigEntry("retention.ms", "604800000"), AlterConfigOp.OpType.SET))))
                .all());

        eventually()
                .untilAsserted(() -> assertThatThrownBy(this::newNode)
                        .hasMessageContaining(names.of(log) + " has retention.ms=604800000"));
    }

    @Test
    void logsWithoutTheirStateAreRefused() {
        topics().ensure(names.of(log), 1);
        KafkaCalls.await(admin.deleteTopics(List.of(names.state().topic())).all());

        eventually()
                .untilAsserted(() -> assertThatThrownBy(this::newNode)
                        .hasMessageContaining(names.state().topic() + " is missing"));
    }

    private long bytesOnDisk() {
        return KafkaCalls.await(admin.describeLogDirs(List.of(1)).allDescriptions()).get(1).values().stream()
                .flatMap(directory -> directory.replicaInfos().entrySet().stream())
                .filter(replica -> replica.getKey().topic().equals(names.of(log)))
                .mapToLong(replica -> replica.getValue().size())
                .sum();
    }

    @Test
    void shardsThatNeverGetARecordTakeNoPartition() {
        Store node = newNode();
        node.logs().create(log, 5, shard -> shard < 4);
        append(node, 4, "only");

        assertThat(List.of(read(node, 0), read(node, 4))).containsExactly(List.of(), List.of("only"));
        assertThat(partitionCount()).isEqualTo(1);
    }

    @Test
    void reservedPartitionsAreThoseThatNewShardsThenTake() {
        Store node = newNode();
        node.logs().create(log, 1);

        node.logs().reserve(log, 2);
        assertThat(partitionCount()).isEqualTo(2);
        node.logs().seal(log, Set.of(0));
        node.logs().create(log, 3);

        assertThat(partitionCount()).isEqualTo(2);
    }

    @Test
    void moreReplicasThanBrokersAreRefused() {
        newNode();
        settings = new KafkaSettings(settings.bootstrap(), settings.topicPrefix(), 5, Map.of());

        assertThatThrownBy(this::newNode).hasMessageContaining("needs as many brokers, and Kafka has 1");
    }

    private int partitionCount() {
        return KafkaCalls.await(admin.describeTopics(List.of(names.of(log))).allTopicNames())
                .get(names.of(log))
                .partitions()
                .size();
    }

    @Test
    void segmentsThatAreTrimmedButNotYetFreedMisleadNeitherASearchNorAnEarlierTrim() {
        Store node = newNode();
        node.logs().create(log, 1);
        long start = node.clock().millis();
        append(node, 0, "old");
        node.clock().advance(Duration.ofDays(2));
        append(node, 0, "new");
        node.logs().trim(log, node.clock().millis());

        Store fresh = newNode();
        fresh.logs().trim(log, start);

        assertThat(Page.readToEnd(fresh.logs(), log, 0, fresh.logs().positionAt(log, 0, start), 0)
                        .records())
                .map(StoredRecord::data)
                .containsExactly("new");
    }
}
