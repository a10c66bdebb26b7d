package dev.millrace.acceptance.stored;

import static dev.millrace.acceptance.harness.Json.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.TestChannel;
import dev.millrace.acceptance.harness.TestFirehose;
import java.io.IOException;
import java.util.List;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Today's server finishes each delivery that a release left in the middle of a batch, exactly once. */
class SampleDeliveriesTest extends SampleSuite {
    @Test
    void channelsFinishTheirBatchesOnceAndTakeMore() {
        deliveries.events().put(ChannelRequest.event(3));
        flush();

        assertThat(channel("objects").lines())
                .containsExactlyInAnyOrder(ChannelRequest.event(1), ChannelRequest.event(2), ChannelRequest.event(3));
        assertThat(channel("objects").deadLetters()).hasSize(1);
        assertThat(channel("rows").total("records")).isEqualTo(3);
        assertThat(channel("rows").deadLetters()).hasSize(1);
    }

    /** The first release took the channel's key without making it, and wrote in clear. */
    @Test
    void aChannelWithAKeyEncryptsItsObjectsBesideThoseThatWereStoredInClear() {
        assertThat(channel("objects").objectKeys())
                .map(key -> server.s3()
                        .headObject(request -> request.bucket(Lakehouse.BUCKET).key(key)))
                .map(head -> String.valueOf(head.serverSideEncryptionAsString()))
                .hasSameElementsAs(sample.version().equals("0.1.0") ? List.of("null", "aws:kms") : List.of("aws:kms"));
    }

    @Test
    void whatWasStagedIsDeliveredOnceAndIsNotTransformedAgain() {
        deliveries.visits().put("{\"id\":3}");
        flush();

        assertThat(deliveries.hose("staged").lines("data"))
                .map(Json::json)
                .containsExactlyInAnyOrder(
                        json("{id: 1, by: 'the writer'}"),
                        json("{id: 2, by: 'the writer'}"),
                        json("{id: 3, by: 'the reader'}"));
        assertThat(deliveries.hose("staged").errors(""))
                .map(TestFirehose::rawText)
                .containsExactly("not JSON");
    }

    @Test
    void aHalfWrittenBatchOfEncryptedPartitionsIsCompleted() {
        TestFirehose hose = deliveries.hose("partitioned");

        assertThat(hose.lines("data/north/"))
                .map(Json::json)
                .containsExactlyInAnyOrder(
                        json("{id: 1, site: 'north', by: 'the writer'}"),
                        json("{id: 2, site: 'north', by: 'the writer'}"));
        assertThat(hose.lines("data/south/"))
                .map(Json::json)
                .containsExactly(json("{id: 3, site: 'south', by: 'the writer'}"));
        assertThat(hose.bodies("backup"))
                .containsExactlyInAnyOrder(
                        "{\"id\":1,\"site\":\"north\"}",
                        "{\"id\":2,\"site\":\"north\"}{\"id\":3,\"site\":\"south\"}not JSON");
        assertThat(hose.errors("")).map(TestFirehose::rawText).containsExactly("not JSON");
    }

    @Test
    void aBatchIsConvertedByTheColumnsThatItBeganWith() {
        assertThat(deliveries.hose("converted").bodies("data"))
                .singleElement(InstanceOfAssertFactories.STRING)
                .startsWith("PAR1")
                .contains("by the columns of its intent");
    }

    @Test
    void aFirehoseStreamsTableGetsEachRowOnceAndTakesAnotherCommit() {
        TestFirehose hose = deliveries.hose("iceberg").putJson("{id: 3}");
        flush();

        assertThat(hose.errors("")).map(TestFirehose::rawText).containsExactly("not JSON");
        TestChannel table = new TestChannel(deliveries.house(), hose.arn(), "visits");
        assertThat(table.total("records")).isEqualTo(3);
        assertThat(table.ids()).containsExactlyInAnyOrder(1L, 2L, 3L);
    }

    @Test
    void directPutsThatWaitedOrWereRefusedArriveOnce() {
        assertThat(deliveries.hose("plain").bodies("data")).containsExactlyInAnyOrder("done", "waiting");
        assertThat(stubs.collected).containsExactly("test-key stuck");
    }

    /** The id comes from where the staged record says that it came from. */
    @Test
    void aDocumentIsSentAgainUnderTheSameId() throws IOException {
        assertThat(stubs.indexed)
                .map(Json::json)
                .containsExactly(json(sample.issued("bulkAction")), json("{note: 'stuck', by: 'the writer'}"));
    }

    @Test
    @EnabledIfSystemProperty(named = "store", matches = "kafka", disabledReason = "It needs a broker")
    void aFirehoseStreamResumesInItsTopicUnlessItKnowsThatTheTopicIsNew() {
        boolean knowsTopicId = !sample.version().equals("0.1.0");

        assertThat(deliveries.hose("topic").lines("data"))
                .containsExactlyInAnyOrderElementsOf(
                        knowsTopicId ? List.of("done", "done", "new") : List.of("done", "new"));
    }

    @Test
    void aTriggerResumesEachLaneWhereItStood() {
        assertThat(stubs.handled).containsExactly("stuck", "behind it");
    }

    private TestChannel channel(String name) {
        return server.kinesis().listChannels(request -> {}).channelSummaries().stream()
                .filter(channel -> channel.channelName().equals(name))
                .map(channel -> new TestChannel(deliveries.house(), channel.channelARN(), name))
                .findAny()
                .orElseThrow();
    }
}
