package dev.millrace.acceptance.channels;

import static dev.millrace.acceptance.harness.ChannelRequest.EVENT_SCHEMA;
import static dev.millrace.acceptance.harness.ChannelRequest.event;
import static dev.millrace.acceptance.harness.Refusals.assertInUse;
import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static dev.millrace.acceptance.harness.Refusals.assertNotFound;
import static dev.millrace.acceptance.harness.Refusals.assertOverLimit;
import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestChannel;
import dev.millrace.acceptance.harness.TestStream;
import java.net.http.HttpRequest;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.services.kinesis.KinesisClient;
import software.amazon.awssdk.services.kinesis.model.ChannelDescription;
import software.amazon.awssdk.services.kinesis.model.ChannelStatus;
import software.amazon.awssdk.services.kinesis.model.ChannelSummary;
import software.amazon.awssdk.services.kinesis.model.CloudWatchLogs;
import software.amazon.awssdk.services.kinesis.model.CreateChannelRequest;
import software.amazon.awssdk.services.kinesis.model.DeadLetterQueueS3Configuration;
import software.amazon.awssdk.services.kinesis.model.ListChannelsResponse;
import software.amazon.awssdk.services.kinesis.model.S3DestinationDescription;
import software.amazon.awssdk.services.kinesis.model.StreamFilter;
import software.amazon.awssdk.services.kinesis.model.StreamMode;

class ChannelLifecycleTest {
    private final Server server = Server.shared();
    private final Lakehouse house = Lakehouse.local(server);
    private final KinesisClient kinesis = server.kinesisWithoutRetries();
    private final TestStream stream = TestStream.createOnDemand(kinesis);

    @Test
    void theDefaultsComeBackFilledIn() {
        CreateChannelRequest full = ChannelRequest.toObjects(stream)
                .with(request -> request.storage.outputKeyTemplate(null))
                .build();
        ChannelDescription created = kinesis.createChannel(full.copy(
                        request -> request.s3DestinationConfiguration(full.s3DestinationConfiguration()
                                .copy(to -> to.deadLetterQueueS3Configuration((DeadLetterQueueS3Configuration) null)))))
                .channelDescription();
        try (TestChannel channel = new TestChannel(house, created.channelARN(), created.channelName())) {
            S3DestinationDescription to = created.s3DestinationConfiguration();
            String id = created.channelId();

            assertThat(created.channelStatus()).isEqualTo(ChannelStatus.CREATING);
            assertThat(created.channelARN())
                    .isEqualTo("arn:aws:kinesis:us-east-1:000000000000:channel/" + UUID.fromString(id));
            assertThat(created.streamConfigurationList().get(0).streamCreationTimestamp())
                    .isEqualTo(stream.summary().streamCreationTimestamp());
            assertThat(List.of(
                            to.dataFreshnessInSeconds(),
                            to.storageConfiguration().storageClassAsString(),
                            to.deadLetterQueueS3Configuration().bucketARN(),
                            to.deadLetterQueueS3Configuration().errorOutputPrefix(),
                            created.loggingConfiguration().cloudWatchLogs().enabled()))
                    .isEqualTo(List.of(
                            300,
                            "STANDARD",
                            ChannelRequest.BUCKET_ARN,
                            "kinesis-channel/errors/" + channel.name() + "/" + id + "/",
                            false));
            kinesis.waiter().waitUntilChannelActive(request -> request.channelARN(channel.arn()));
            assertThat(channel.describe())
                    .isEqualTo(created.copy(description -> description.channelStatus(ChannelStatus.ACTIVE)));

            stream.put("1");
            channel.flush();
            assertThat(house.keys(Lakehouse.BUCKET, "kinesis-channel/" + channel.name() + "/" + id))
                    .singleElement()
                    .asString()
                    .matches(
                            ".*/\\d{4}(/\\d\\d){3}/" + channel.name() + "-" + id + "-\\d{4}(-\\d\\d){4}-[-0-9a-f]{36}");
        }
    }

    @Test
    void aTableChannelIsDescribedAsItWasAskedFor() {
        ChannelRequest request =
                ChannelRequest.toTable(server, stream, EVENT_SCHEMA).freshness(900);
        request.channel.encryptionConfiguration(key -> key.encryptionType("KMS").keyId("alias/mine"));
        try (TestChannel channel = request.create(house)) {
            ChannelDescription described = channel.describe();

            assertThat(described.s3TablesDestinationConfiguration().s3TablesConfigurationList())
                    .containsExactly(request.table.build());
            assertThat(described.s3TablesDestinationConfiguration().dataFreshnessInSeconds())
                    .isEqualTo(900);
            assertThat(described.streamConfigurationList().get(0).recordConfiguration())
                    .isEqualTo(request.records.build());
            assertThat(described.encryptionConfiguration().keyId()).isEqualTo("alias/mine");
        }
    }

    @Test
    void freshnessAndLoggingCanBeUpdated() {
        try (TestChannel channel = ChannelRequest.toObjects(stream).create(house)) {
            ChannelDescription updated = kinesis.updateChannel(request -> request.channelARN(channel.arn())
                            .s3DestinationConfiguration(to -> to.dataFreshnessInSeconds(600))
                            .loggingConfiguration(logging -> logging.cloudWatchLogs(logs -> logs.enabled(true))))
                    .channelDescription();

            assertThat(updated.channelStatus()).isEqualTo(ChannelStatus.UPDATING);
            assertThat(updated.s3DestinationConfiguration().dataFreshnessInSeconds())
                    .isEqualTo(600);
            assertThat(updated.loggingConfiguration().cloudWatchLogs())
                    .isEqualTo(CloudWatchLogs.builder()
                            .enabled(true)
                            .logGroupName("/aws/kinesis/" + channel.name() + "/" + updated.channelId())
                            .logStreamName("DestinationDelivery")
                            .build());
            assertThat(channel.describe())
                    .isEqualTo(updated.copy(description -> description.channelStatus(ChannelStatus.ACTIVE)));
            assertRefused(
                            "ValidationException",
                            () -> kinesis.updateChannel(request -> request.channelARN(channel.arn())))
                    .contains("must be provided");
            assertRefused(
                            "ValidationException",
                            () -> kinesis.updateChannel(request -> request.channelARN(channel.arn())
                                    .s3TablesDestinationConfiguration(to -> to.dataFreshnessInSeconds(600))))
                    .contains("cannot be changed");
            assertRefused(
                            "ValidationException",
                            () -> kinesis.updateChannel(request -> request.channelARN(channel.arn())
                                    .s3DestinationConfiguration(to -> to.dataFreshnessInSeconds(901))))
                    .contains("between 300 and 900");
        }
    }

    @Test
    void aDeletedChannelDeliversWhatWaitedAndNoMore() {
        TestChannel channel = ChannelRequest.toObjects(stream).create(house);
        String id = channel.describe().channelId();
        stream.put("1");
        channel.flush();
        stream.put("2");

        channel.close();
        channel.flush();
        stream.put("3");
        channel.flush();

        assertThat(channel.lines()).containsExactlyInAnyOrder("1", "2");
        assertNotFound(channel::describe).isEqualTo("Channel " + id + " under account 000000000000 not found.");
        assertNotFound(channel::close);
        stream.delete();
    }

    @Test
    void aStreamTakesOneChannelOfEachTypeAndIsHeldByThem() {
        int before = kinesis.describeLimits().channelCount();
        try (TestChannel objects = ChannelRequest.toObjects(stream).create(house);
                TestChannel table =
                        ChannelRequest.toTable(server, stream, EVENT_SCHEMA).create(house)) {
            assertOverLimit(() -> kinesis.createChannel(
                            ChannelRequest.toObjects(stream).build()))
                    .isEqualTo(
                            "This request exceeds the limit on the number of channels with destination type S3 that can be associated with stream "
                                    + stream.arn() + ". Limit: 1.");
            assertInUse(() -> kinesis.createChannel(ChannelRequest.toObjects(TestStream.createOnDemand(kinesis))
                            .with(request -> request.channel.channelName(table.name()))
                            .build()))
                    .contains("already exists");
            assertInUse(() -> kinesis.deleteStream(
                            request -> request.streamName(stream.name()).enforceConsumerDeletion(true)))
                    .contains(objects.arn());
            assertInUse(() -> stream.switchTo(StreamMode.PROVISIONED)).contains("while it has a channel");
            assertThat(List.of(
                            stream.summary().channelCount(),
                            stream.summary().consumerCount(),
                            kinesis.describeLimits().channelCount() - before))
                    .containsExactly(2, 0, 2);
        }
    }

    @Test
    void channelsAreListedByNameInPagesWithinTheirRegion() {
        KinesisClient elsewhere = server.kinesisInNewRegion();
        List<TestStream> streams = Stream.generate(() -> TestStream.createOnDemand(elsewhere))
                .limit(3)
                .toList();
        List<String> arns = IntStream.range(0, 3)
                .mapToObj(index -> elsewhere
                        .createChannel(ChannelRequest.toObjects(streams.get(index))
                                .with(request -> request.channel.channelName("n" + (2 - index)))
                                .build())
                        .channelDescription()
                        .channelARN())
                .toList();
        StreamFilter first =
                StreamFilter.builder().streamARN(streams.get(0).arn()).build();

        ListChannelsResponse page = elsewhere.listChannels(request -> request.maxResults(2));
        ListChannelsResponse rest = elsewhere.listChannels(request -> request.nextToken(page.nextToken()));

        assertThat(page.channelSummaries()).map(ChannelSummary::channelName).containsExactly("n0", "n1");
        assertThat(rest.channelSummaries()).map(ChannelSummary::channelARN).containsExactly(arns.get(0));
        assertThat(rest.nextToken()).isNull();
        assertThat(elsewhere
                        .listChannels(request -> request.streamFilter(
                                first,
                                first.copy(filter ->
                                        filter.streamARN(streams.get(1).arn()).streamCreationTimestamp(Instant.EPOCH))))
                        .channelSummaries())
                .isEqualTo(rest.channelSummaries());
        assertInvalid(() -> kinesis.listChannels(request -> request.nextToken(page.nextToken())));
        assertNotFound(() -> kinesis.describeChannel(request -> request.channelARN(arns.get(0))));
        server.advanceClock(Duration.ofSeconds(301));
        assertRefused(
                "ExpiredNextTokenException",
                () -> elsewhere.listChannels(request -> request.nextToken(page.nextToken())));
        arns.forEach(arn -> elsewhere.deleteChannel(request -> request.channelARN(arn)));
    }

    @Test
    void aChannelHasTagsOfItsOwn() {
        try (TestChannel channel = ChannelRequest.toObjects(stream)
                .with(request -> request.channel.tags(Map.of("a", "1", "b", "2")))
                .create(house)) {
            kinesis.tagResource(request -> request.resourceARN(channel.arn()).tags(Map.of("c", "3")));
            kinesis.untagResource(request -> request.resourceARN(channel.arn()).tagKeys("a"));

            assertInvalid(() -> kinesis.tagResource(request -> request.resourceARN(channel.arn())
                    .tags(IntStream.range(0, 49).boxed().collect(Collectors.toMap(key -> "k" + key, key -> "")))));
            assertThat(kinesis.listTagsForResource(request -> request.resourceARN(channel.arn()))
                            .tags())
                    .map(tag -> tag.key() + tag.value())
                    .containsExactly("b2", "c3");
            assertThat(kinesis.listTagsForResource(request -> request.resourceARN(stream.arn()))
                            .tags())
                    .isEmpty();
        }
    }

    @Test
    void aChannelWhoseSchemaIsMissingFailsAndKeepsItsSlot() {
        ChannelRequest request = ChannelRequest.toTable(server, stream, EVENT_SCHEMA);
        request.records.gsrSchemaARN("arn:aws:glue:us-east-1:000000000000:schema/none/such");
        try (TestChannel channel = request.submit(house)) {
            assertFails(channel, "schema/none/such does not exist");
            assertOverLimit(() ->
                            ChannelRequest.toTable(server, stream, EVENT_SCHEMA).submit(house))
                    .contains("S3_TABLES");
            assertInUse(() -> kinesis.updateChannel(update -> update.channelARN(channel.arn())
                            .s3TablesDestinationConfiguration(to -> to.dataFreshnessInSeconds(600))))
                    .isEqualTo("Channel " + channel.name()
                            + " under account 000000000000 not ACTIVE, instead in state FAILED.");
        }
    }

    @Test
    void aChannelNeverTakesOverATable() {
        TestChannel first = ChannelRequest.toTable(server, stream, EVENT_SCHEMA).create(house);
        first.close();
        JsonNode before = first.metadata();

        try (TestChannel second = ChannelRequest.toTable(server, stream, EVENT_SCHEMA)
                .with(request -> request.table.tableName(first.name()))
                .submit(house)) {
            assertFails(second, "already exists");
            assertThat(first.metadata()).isEqualTo(before);
        }
    }

    @Test
    void aChannelWhoseTableIsDroppedWaitsAndDoesNotMakeItAgain() {
        try (TestChannel channel =
                ChannelRequest.toTable(server, stream, EVENT_SCHEMA).create(house)) {
            assertThat(server.raw()
                            .send(HttpRequest.newBuilder(
                                            server.endpoint().resolve(channel.tablePath() + "?purgeRequested=true"))
                                    .DELETE())
                            .status())
                    .isEqualTo(204);
            stream.put(event(1));

            assertThat(channel.tryFlush().orElseThrow()).contains("The catalog has no table");
            assertThat(channel.status()).isEqualTo(ChannelStatus.ACTIVE);
            assertThat(channel.tableFiles("")).isEmpty();
        }
    }

    @Tag("integration")
    @Test
    void aBucketThatIsMissingOnAnS3ServiceFailsTheChannel() {
        Lakehouse external = Lakehouse.Kind.SEAWEEDFS.get();
        try (TestChannel channel = ChannelRequest.toObjects(
                        TestStream.createOnDemand(external.server().kinesis()))
                .with(request -> request.deadLetters.bucketARN("arn:aws:s3:::absent"))
                .submit(external)) {
            assertFails(channel, "The bucket absent does not exist");
        }
    }

    @Test
    void eachTransitionLastsAsLongAsTheServerIsTold(@TempDir Path data) {
        try (Server slow = Launch.on(data)
                .withFrozenClock()
                .with("--transition-seconds", 30)
                .start()) {
            TestStream source = new TestStream(slow.kinesisWithoutRetries(), "source");
            source.kinesis().createStream(request -> request.streamName("source"));
            assertInUse(() -> ChannelRequest.toObjects(source).submit(Lakehouse.local(slow)))
                    .contains("CREATING");
            slow.advanceClock(Duration.ofSeconds(30));
            TestChannel channel = ChannelRequest.toObjects(source).submit(Lakehouse.local(slow));
            source.put("\"early\"");

            assertInUse(() -> source.kinesis()
                    .tagResource(request -> request.resourceARN(channel.arn()).tags(Map.of("a", "1"))));
            assertLasts(ChannelStatus.CREATING, channel);
            source.put("1");
            source.kinesis()
                    .updateChannel(request -> request.channelARN(channel.arn())
                            .s3DestinationConfiguration(to -> to.dataFreshnessInSeconds(600)));
            channel.flush();
            assertThat(channel.lines()).containsExactly("\"early\"", "1");
            assertLasts(ChannelStatus.UPDATING, channel);
            assertThat(channel.status()).isEqualTo(ChannelStatus.ACTIVE);
            channel.close();
            assertLasts(ChannelStatus.DELETING, channel);
            assertNotFound(channel::describe);
        }
    }

    private static void assertLasts(ChannelStatus status, TestChannel channel) {
        channel.house().server().advanceClock(Duration.ofSeconds(29));
        assertThat(channel.status()).isEqualTo(status);
        channel.house().server().advanceClock(Duration.ofSeconds(1));
    }

    private static void assertFails(TestChannel channel, String reason) {
        assertThat(channel.tryFlush().orElseThrow())
                .startsWith("The channel has FAILED")
                .contains(reason);
        assertThat(channel.status()).isEqualTo(ChannelStatus.FAILED);
        assertThat(channel.describe().channelStatusReason()).contains(reason);
    }
}
