package dev.millrace.acceptance.streams;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.kinesis.KinesisClient;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;

class NamingTest {
    private final Server server = Server.shared();
    private final KinesisClient kinesis = server.kinesis();

    @Test
    void anArnServesInPlaceOfTheName() {
        TestStream stream = TestStream.create(kinesis, 1);
        String arn = stream.arn();

        kinesis.putRecord(request -> request.streamARN(arn).partitionKey("key").data(SdkBytes.fromUtf8String("one")));
        kinesis.putRecords(request -> request.streamARN(arn).records(TestStream.entry("key", "two".getBytes(UTF_8))));
        kinesis.increaseStreamRetentionPeriod(request -> request.streamARN(arn).retentionPeriodHours(72));
        kinesis.decreaseStreamRetentionPeriod(request -> request.streamARN(arn).retentionPeriodHours(48));
        String iterator = stream.iterator(
                ShardIteratorType.TRIM_HORIZON,
                request -> request.streamName(null).streamARN(arn));

        assertThat(TestStream.texts(
                        kinesis.getRecords(request -> request.streamARN(arn).shardIterator(iterator))
                                .records()))
                .containsExactly("one", "two");
        assertThat(kinesis.listShards(request -> request.streamARN(arn)).shards())
                .isEqualTo(stream.shards());
        assertThat(kinesis.describeStreamSummary(request -> request.streamARN(arn))
                        .streamDescriptionSummary())
                .isEqualTo(stream.summary());
        assertThat(kinesis.describeStream(request -> request.streamARN(arn))
                        .streamDescription()
                        .retentionPeriodHours())
                .isEqualTo(48);
        kinesis.deleteStream(request -> request.streamARN(arn));
        eventually().untilAsserted(() -> assertRefused("ResourceNotFoundException", stream::summary));
    }

    @Test
    void aNameAndAnArnMustAgree() {
        TestStream stream = TestStream.create(kinesis, 1);

        stream.put("agreed", request -> request.streamARN(stream.arn()));

        assertInvalid(() -> stream.put(
                        "disputed", request -> request.streamName("other").streamARN(stream.arn())))
                .isEqualTo("Input stream name other doesn't match the inferred name in stream arn " + stream.name());
        assertThat(stream.readTexts()).containsExactly("agreed");
    }

    @Test
    void aCallMustNameItsStream() {
        assertInvalid(() -> kinesis.describeStream(request -> {})).contains("StreamName", "StreamARN");
    }

    @Test
    void regionsDoNotSeeEachOther() {
        TestStream east = TestStream.create(kinesis, 1);
        TestStream west = east.via(server.kinesis(builder -> builder.region(Region.EU_WEST_1)));
        assertRefused("ResourceNotFoundException", west::summary);

        west.create(request -> request.shardCount(1));
        east.put("east");
        west.put("west");

        assertThat(east.readTexts()).containsExactly("east");
        assertThat(west.readTexts()).containsExactly("west");
        assertThat(west.arn()).startsWith("arn:aws:kinesis:eu-west-1:");
        assertRefused("ResourceNotFoundException", () -> west.put("stray", request -> request.streamARN(east.arn())));
        assertInvalid(() -> west.page(east.iterator(ShardIteratorType.LATEST))).isEqualTo("Invalid ShardIterator.");
    }

    @Test
    void anotherAccountsArnNeverReachesOurStreamOfThatName() {
        TestStream stream = TestStream.create(kinesis, 1);
        String foreign = stream.arn().replace(Server.ACCOUNT, "111111111111");

        assertRefused("AccessDeniedException", () -> stream.put("stray", request -> request.streamARN(foreign)))
                .contains("is not authorized to perform: kinesis:PutRecord on resource: " + foreign);
        assertRefused("AccessDeniedException", () -> kinesis.deleteStream(request -> request.streamARN(foreign)));
        assertThat(stream.readAll()).isEmpty();
    }

    @Test
    void namesThatAFileSystemWouldConfuseAreOrdinary() {
        List<TestStream> streams = Stream.of(".", "..", "orders", "Orders", "CON", "-", "n".repeat(128))
                .map(name -> new TestStream(kinesis, name).create(request -> request.shardCount(1)))
                .toList();

        streams.forEach(stream -> stream.put(stream.name()));

        for (TestStream stream : streams) {
            assertThat(stream.readTexts()).containsExactly(stream.name());
            stream.delete();
        }
    }
}
