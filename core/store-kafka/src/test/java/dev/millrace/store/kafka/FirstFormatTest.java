package dev.millrace.store.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.store.Item;
import dev.millrace.store.Page;
import dev.millrace.store.Store;
import dev.millrace.store.StoredRecord;
import dev.millrace.store.kafka.client.Outbox;
import dev.millrace.store.kafka.client.Topics;
import java.util.HexFormat;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

/** Version 1 of each format in Kafka, spelled out byte by byte. Every later release must read it. */
class FirstFormatTest extends ClusterFixture {
    static final byte[] CHUNK_OF_SHARD_0 = hex("01 00000000 00000007 0002  0001 00000002 6b 6869  0000 00000000");

    private static final String ID = "00000000000000010000000000000002";

    @Test
    void aSnapshotLaterProposalsAndChunksAreRead() {
        Topics topics = topics();
        topics.ensure(names.of(log), 2);
        Outbox outbox = outbox();
        String layout = """
                {"log":{"value":"%s"},"shardCount":1,"partitions":2,"slots":[{"shard":0,"partition":1,"start":0,"end":-1}]}""".formatted(log);
        String departed = "00000000-0000-0001-0000-000000000002";
        Stream.of(
                        "01" + ID + "00000000 00000000",
                        "01" + ID + "00000001" + text("old") + "0000000000000001 00000002" + text("old") + "00"
                                + text("store/logs/" + log) + "01" + value(layout),
                        "01" + ID + "00000001" + text("old") + "0000000000000001 00000001" + text("lost") + "01"
                                + text(""),
                        "01" + ID + "00000000 00000003" + text("store/members") + "01"
                                + value("{\"nodes\":[\"" + departed + "\"]}")
                                + text("store/heartbeats/" + departed) + "01" + value("{\"rollCall\":99}")
                                + text("store/snapshot") + "01" + value("{\"nextOffset\":1}"))
                .forEach(proposal -> outbox.send(names.state(), hex(proposal)).join());
        outbox.send(
                        names.snapshots(),
                        hex("01" + ID + "0000000000000001 00000000 00000001" + text("kept") + "0000000000000001"
                                + text("v") + text("old") + "0000000000000001" + text("")))
                .join();
        outbox.send(new TopicPartition(names.of(log), 1), CHUNK_OF_SHARD_0).join();

        Store node = newNode();
        node.cluster().awaitAllNodes();

        assertThat(node.cluster().isAlone()).isFalse();
        assertThat(node.state().scan("")).map(Item::key).contains("kept").doesNotContain("old", "lost");
        assertThat(Page.readToEnd(node.logs(), log, 0, 0, 0).records())
                .extracting(StoredRecord::position, StoredRecord::dataKey, StoredRecord::key, StoredRecord::data)
                .containsExactly(tuple(65536L, 7, "k", "hi"), tuple(65537L, 7, "", ""));
    }

    private static String value(String json) {
        return text("\1" + json);
    }

    private static String text(String ascii) {
        return "%08x".formatted(ascii.length()) + HexFormat.of().formatHex(ascii.getBytes(UTF_8));
    }

    private static byte[] hex(String digits) {
        return HexFormat.of().parseHex(digits.replace(" ", ""));
    }
}
