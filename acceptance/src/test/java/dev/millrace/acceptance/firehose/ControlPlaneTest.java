package dev.millrace.acceptance.firehose;

import static dev.millrace.acceptance.harness.Json.json;
import static dev.millrace.acceptance.harness.Refusals.assertInUse;
import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static dev.millrace.acceptance.harness.Refusals.assertNotFound;
import static dev.millrace.acceptance.harness.Refusals.assertOverLimit;
import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static dev.millrace.acceptance.harness.TestFirehose.processor;
import static dev.millrace.acceptance.harness.TestFirehose.processors;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestFunction;
import dev.millrace.acceptance.harness.TestStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.services.firehose.FirehoseClient;
import software.amazon.awssdk.services.firehose.model.DeliveryStreamStatus;
import software.amazon.awssdk.services.firehose.model.ListDeliveryStreamsResponse;

@Tag("store")
class ControlPlaneTest {
    private static final String DEFAULTS = """
            BufferingHints: {SizeInMBs: 5, IntervalInSeconds: 300}, CompressionFormat: 'UNCOMPRESSED',
            EncryptionConfiguration: {NoEncryptionConfig: 'NoEncryption'}, CloudWatchLoggingOptions: {Enabled: false}""";

    private final Lakehouse house = Lakehouse.Kind.LOCAL_BUCKETS.get();
    private final FirehoseClient client = house.server().firehose();

    @ParameterizedTest
    @ValueSource(strings = {"S3", "ExtendedS3"})
    void eitherShapeIsDescribedAsBothWithAwsDefaults(String shape) {
        try (TestFirehose hose =
                TestFirehose.named(house).create(shape + "DestinationConfiguration: {" + TestFirehose.PLACE + "}")) {
            assertThat(Json.merged(Json.of(hose.describe()), json("{CreateTimestamp: null}")))
                    .isEqualTo(hose.settings("""
                            DeliveryStreamName: '~', DeliveryStreamARN: '%s', DeliveryStreamStatus: 'ACTIVE', VersionId: '1',
                            DeliveryStreamType: 'DirectPut', DeliveryStreamEncryptionConfiguration: {Status: 'DISABLED'},
                            HasMoreDestinations: false, Destinations: [{DestinationId: 'destinationId-000000000001',
                              S3DestinationDescription: {%2$s, %3$s},
                              ExtendedS3DestinationDescription: {%2$s, %3$s, S3BackupMode: 'Disabled'}}]""".formatted(hose.arn(), TestFirehose.PLACE, DEFAULTS)));
        }
    }

    @Test
    void allThatWasConfiguredComesBackWithWhatAwsFillsIn() {
        TestFunction function = TestFunction.transforming(TestFunction::ok);
        String given = String.join(
                ", ",
                "Prefix: '~/!{partitionKeyFromLambda:k}/', FileExtension: '.pq', CustomTimeZone: 'Asia/Tokyo'",
                GlueTable.create(house.server(), "id int").conversion(),
                "DynamicPartitioningConfiguration: {Enabled: true}");

        try (TestFirehose hose = TestFirehose.toS3(
                house,
                given + ", " + TestFirehose.BACKUP + ", "
                        + processors(
                                function.asProcessor(), processor("AppendDelimiterToRecord", "Delimiter", "\\n")))) {
            JsonNode filledIn = hose.settings("""
                    BufferingHints: {SizeInMBs: 128}, DataFormatConversionConfiguration: {Enabled: true},
                    DynamicPartitioningConfiguration: {RetryOptions: {DurationInSeconds: 300}},
                    S3BackupMode: 'Enabled', S3BackupDescription: {%s, %s, Prefix: '~/backup/'}, %s""".formatted(
                            TestFirehose.PLACE,
                            DEFAULTS,
                            processors(
                                    function.asProcessor(
                                            "NumberOfRetries",
                                            "3",
                                            "RoleArn",
                                            TestFirehose.ROLE,
                                            "BufferSizeInMBs",
                                            "1",
                                            "BufferIntervalInSeconds",
                                            "60"),
                                    processor("AppendDelimiterToRecord"))));
            assertThat(hose.destination("ExtendedS3"))
                    .isEqualTo(
                            Json.merged(hose.settings(TestFirehose.BUCKET + ", " + DEFAULTS + ", " + given), filledIn));
        }
    }

    @Test
    void anUpdateMergesAndOnlyAChangeRaisesTheVersion() {
        GlueTable table = GlueTable.create(house.server(), "id int");
        try (TestFirehose hose = TestFirehose.toS3(
                house,
                table.conversion() + ", " + TestFirehose.BACKUP + ", " + processors(processor("Decompression")))) {
            JsonNode before = hose.destination("ExtendedS3");

            hose.updateS3("Prefix: '~/data/'");
            assertThat(hose.describe().versionId()).isEqualTo("1");
            hose.updateS3("""
                    Prefix: '', S3BackupUpdate: {CompressionFormat: 'GZIP'}, ProcessingConfiguration: {Enabled: false},
                    EncryptionConfiguration: {KMSEncryptionConfig: {AWSKMSKeyARN: 'arn:aws:kms:us-east-1:000000000000:key/k'}},
                    DataFormatConversionConfiguration: {OutputFormatConfiguration: {Serializer: {OrcSerDe: {}}}}""");

            assertThat(hose.destination("ExtendedS3")).isEqualTo(Json.merged(before, json("""
                    {Prefix: '', S3BackupDescription: {CompressionFormat: 'GZIP'}, ProcessingConfiguration: {Enabled: false, Processors: []},
                     EncryptionConfiguration: {NoEncryptionConfig: null, KMSEncryptionConfig: {AWSKMSKeyARN: 'arn:aws:kms:us-east-1:000000000000:key/k'}},
                     DataFormatConversionConfiguration: {OutputFormatConfiguration: {Serializer: {ParquetSerDe: null, OrcSerDe: {}}}}}""")));
            assertThat(hose.describe().versionId()).isEqualTo("2");
            assertThat(hose.describe().lastUpdateTimestamp())
                    .isAfterOrEqualTo(hose.describe().createTimestamp());
        }
    }

    @Test
    void anUpdateThatBreaksARuleChangesNothing() {
        try (TestFirehose hose = TestFirehose.toS3(house, TestFirehose.BACKUP)) {
            String change = "ExtendedS3DestinationUpdate: {Prefix: 'x'}";

            assertRefused(
                            "ConcurrentModificationException",
                            () -> hose.update("CurrentDeliveryStreamVersionId: '7', " + change))
                    .isEqualTo(
                            "Cannot update firehose: %s since the current version id: 1 and specified version id: 7 do not match",
                            hose.name());
            assertInvalid(() -> hose.update("DestinationId: 'other', " + change))
                    .isEqualTo("Destination Id other not found");
            assertInvalid(() -> hose.update("")).startsWith("Exactly one destination");
            assertInvalid(() -> hose.updateS3("S3BackupMode: 'Disabled'")).contains("Disabling S3 backup");
            assertInvalid(() -> hose.updateS3("DynamicPartitioningConfiguration: {Enabled: true}"))
                    .contains("only be enabled when the Firehose stream is created");
            assertInvalid(() -> hose.updateS3(
                            GlueTable.create(house.server(), "id int").conversion()))
                    .contains("at least 64");
            assertThat(hose.describe().versionId()).isEqualTo("1");
        }
    }

    @Test
    void aNameIsTakenOnceAndIsFreeAgainOnceItsRecordsAreDelivered() {
        TestFirehose hose = TestFirehose.toS3(house, "").put("old");
        assertInUse(() -> hose.submit(TestFirehose.s3("")))
                .isEqualTo("Firehose %s under accountId %s already exists", hose.name(), Server.ACCOUNT);

        hose.close();
        assertNotFound(hose::describe)
                .isEqualTo("Firehose %s under account %s not found.", hose.name(), Server.ACCOUNT);
        assertNotFound(hose::close);

        try (TestFirehose again = hose.create(TestFirehose.s3(""))) {
            assertThat(again.put("new").flush().bodies("data")).containsExactlyInAnyOrder("old", "new");
        }
    }

    @Test
    void streamsAreListedByNameInPagesAndOnlyInTheirRegion() {
        FirehoseClient region = house.server().firehoseIn("test-" + UUID.randomUUID());
        List<String> names =
                IntStream.range(10, 22).mapToObj(number -> "s" + number).toList();
        names.forEach(name -> region.createDeliveryStream(request -> Json.fill(
                request.deliveryStreamName(name), json("{S3DestinationConfiguration: {" + TestFirehose.PLACE + "}}"))));

        ListDeliveryStreamsResponse first = region.listDeliveryStreams();
        ListDeliveryStreamsResponse rest =
                region.listDeliveryStreams(request -> request.exclusiveStartDeliveryStreamName("s19"));

        assertThat(List.of(first.deliveryStreamNames(), rest.deliveryStreamNames()))
                .containsExactly(names.subList(0, 10), names.subList(10, 12));
        assertThat(List.of(first.hasMoreDeliveryStreams(), rest.hasMoreDeliveryStreams()))
                .containsExactly(true, false);
        assertThat(region.listDeliveryStreams(request -> request.deliveryStreamType("KinesisStreamAsSource"))
                        .deliveryStreamNames())
                .isEmpty();
        assertNotFound(() -> client.describeDeliveryStream(request -> request.deliveryStreamName("s10")));
        names.forEach(name -> region.deleteDeliveryStream(request -> request.deliveryStreamName(name)));
    }

    @Test
    void tagsAreSetReplacedPagedAndLimited() {
        try (TestFirehose hose = TestFirehose.named(house)
                .create(TestFirehose.s3("") + ", Tags: [{Key: 'b', Value: '1'}, {Key: 'c', Value: '1'}]")) {
            client.tagDeliveryStream(
                    request -> Json.fill(
                            request,
                            hose.settings(
                                    "DeliveryStreamName: '~', Tags: [{Key: 'a'}, {Key: 'b', Value: '2'}, {Key: 'd', Value: '3'}]")));
            client.untagDeliveryStream(
                    request -> request.deliveryStreamName(hose.name()).tagKeys("c", "absent"));
            String many = IntStream.range(0, 48)
                    .mapToObj(key -> "{Key: '" + key + "'}")
                    .collect(joining(", "));

            assertOverLimit(() -> client.tagDeliveryStream(request ->
                            Json.fill(request, hose.settings("DeliveryStreamName: '~', Tags: [" + many + "]"))))
                    .contains("50 tags");
            assertThat(Json.of(client.listTagsForDeliveryStream(request -> request.deliveryStreamName(hose.name())
                            .exclusiveStartTagKey("a")
                            .limit(1))))
                    .isEqualTo(json("{Tags: [{Key: 'b', Value: '2'}], HasMoreTags: true}"));
            assertThat(client.listTagsForDeliveryStream(request -> request.deliveryStreamName(hose.name()))
                            .tags())
                    .map(tag -> tag.key())
                    .containsExactly("a", "b", "d");
        }
    }

    @Test
    void transitionsLastAsLongAsTheyAreToldToAndBehaveAsOnAws(@TempDir Path data) {
        try (Server server = Launch.on(data)
                .with("--transition-seconds", 30)
                .withFrozenClock()
                .start()) {
            TestStream source = new TestStream(server.kinesis(), "source");
            server.kinesis()
                    .createStream(request -> request.streamName("source").shardCount(1));
            server.advanceClock(Duration.ofSeconds(30));
            TestFirehose direct = TestFirehose.named(Lakehouse.local(server)).submit(TestFirehose.s3(""));
            TestFirehose fed = TestFirehose.named(Lakehouse.local(server))
                    .submit(TestFirehose.from(source) + ", " + TestFirehose.s3(""));

            assertThat(direct.describe().deliveryStreamStatus()).isEqualTo(DeliveryStreamStatus.CREATING);
            assertNotFound(() -> direct.put("early"));
            assertInUse(direct::close).contains("CREATING");
            assertInUse(() -> direct.updateS3("Prefix: 'x'"));
            server.firehose()
                    .tagDeliveryStream(
                            request -> request.deliveryStreamName(direct.name()).tags(tag -> tag.key("k")));
            source.put("while creating");
            server.advanceClock(Duration.ofSeconds(30));
            assertThat(fed.flush().bodies("data")).containsExactly("while creating");

            direct.put("buffered").close();
            direct.close();
            assertThat(direct.describe().deliveryStreamStatus()).isEqualTo(DeliveryStreamStatus.DELETING);
            server.advanceClock(Duration.ofMinutes(10));
            assertNotFound(direct::describe);
            assertThat(direct.bodies("data")).containsExactly("buffered");
        }
    }
}
