package dev.millrace.acceptance.stored;

import static dev.millrace.acceptance.harness.Json.json;
import static dev.millrace.acceptance.harness.Patience.eventually;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Cli;
import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.RawClient;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestChannel;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestStream;
import dev.millrace.acceptance.harness.Users;
import java.io.IOException;
import java.math.BigInteger;
import java.net.http.HttpClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import software.amazon.awssdk.core.ResponseBytes;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.kinesis.model.EncryptionType;
import software.amazon.awssdk.services.kinesis.model.LimitExceededException;
import software.amazon.awssdk.services.kinesis.model.Record;
import software.amazon.awssdk.services.kinesis.model.ResourceInUseException;
import software.amazon.awssdk.services.kinesis.model.Shard;
import software.amazon.awssdk.services.lambda.model.ResourceConflictException;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;
import software.amazon.awssdk.services.s3.model.S3Exception;

/**
 * Today's server opens what each release has stored, shows all of it, and finishes the work that was under way. It is
 * surveyed first, and then its deliveries are let go. Each test after that has resources of its own.
 */
@Tag("store")
@ParameterizedClass(name = "written by {0}")
@MethodSource("samples")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class SamplesTest {
    @Parameter
    Sample sample;

    private Neighbours neighbours;
    private Server server;
    private StreamScenario streams;
    private DeliveryScenario deliveries;
    private JsonNode answers;

    static List<Sample> samples() throws IOException {
        return Sample.all(Launch.ON_KAFKA);
    }

    @BeforeParameterizedClassInvocation
    void open(Sample opened) throws IOException {
        if (opened.onKafka()) {
            SourceTopic.create("done\n", "new\n");
        }
        neighbours = new Neighbours("the reader");
        server = opened.launchOn(opened.restore())
                .withClockFrozenAt(Sample.TIME.toEpochMilli())
                .with("--config", neighbours.configuration(opened.onKafka()))
                .start();
        streams = new StreamScenario(server);
        deliveries = new DeliveryScenario(server);
        // Lets each delivery fail once, so that no attempt's files come and go under the survey.
        server.advanceClock(Duration.ZERO);
        answers = Survey.of(server);

        neighbours.recover();
        deliveries.removeObstacles();
        // An attempt that began before may still fail.
        deliveries.flush();
        flush();
    }

    @AfterParameterizedClassInvocation
    void close() {
        if (server != null) {
            server.close();
        }
    }

    @Test
    void everyApiAnswersAsItDidBeforeTheKill() throws IOException {
        JsonNode saved = sample.answers();

        assertThat(saved).isNotEmpty();
        assertSoftly(softly -> saved.forEachEntry(
                (question, answer) -> softly.<Object>assertThat(cutTo(answer, answers.path(question)))
                        .as(question)
                        .isEqualTo(answer)));
    }

    @Test
    void recordsAreAsTheyWerePutAndANewOneComesAfterThem() {
        List<Record> before = streams.orders().readAll();
        String number = streams.putOrder("new", BigInteger.ZERO).sequenceNumber();

        assertThat(before)
                .map(record -> record.data().asUtf8String() + "/" + record.partitionKey() + "/"
                        + (record.encryptionType() == EncryptionType.KMS))
                .containsExactly(
                        "in the parent/é in the parent/false",
                        "plain/é plain/false",
                        "encrypted/encrypted/true",
                        "in the same chunk/in the same chunk/true",
                        "in the child/é in the child/true",
                        "before the kill/é before the kill/true");
        assertThat(streams.clicks().readAll())
                .extracting(Record::partitionKey, record -> record.data().asUtf8String())
                .containsExactly(tuple(null, "without a key"));
        assertThat(new BigInteger(number))
                .isGreaterThan(new BigInteger(before.get(5).sequenceNumber()));
        assertThat(TestStream.texts(streams.orders().readShard(TestStream.shardId(2))))
                .containsExactly("in the child", "before the kill", "new");
    }

    @Test
    void aDeclaredStreamFollowsTheChangeInItsEntry() {
        assertThat(server.kinesisWithoutRetriesIn(Region.of(Neighbours.DECLARED_REGION))
                        .listTagsForStream(request -> request.streamName("declared"))
                        .tags())
                .singleElement()
                .satisfies(tag -> assertThat(tag.value()).isEqualTo("the reader"));
    }

    @Test
    void anIteratorThatTheOldServerSignedIsHonoured() throws IOException {
        assertThat(TestStream.texts(streams.orders().readFrom(sample.issued("iterator"))))
                .containsExactly("in the parent");
    }

    @Test
    void theClockIsAsFarAheadAsItWasAndAMergeEndsWhenItIsDue() {
        assertThat(server.now()).isEqualTo(Sample.TIME.plusSeconds(61));

        server.advanceClock(Duration.ofMinutes(1));
        StreamScenario.awaitActive(streams.merging());
        String number = streams.merging().put("after the merge").sequenceNumber();

        assertThat(streams.merging().openShards()).map(Shard::shardId).containsExactly(TestStream.shardId(3));
        assertThat(streams.merging().readTexts()).containsExactly("before the merge", "after the merge");
        assertThat(new BigInteger(number))
                .isGreaterThan(new BigInteger(streams.merging().readAll().get(0).sequenceNumber()));
    }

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
        assertThat(neighbours.collected).containsExactly("test-key stuck");
    }

    @Test
    @DisabledIfSystemProperty(named = "store", matches = "kafka", disabledReason = "Kafka keeps old values for a while")
    void noSecretIsLeftInTheClear() throws IOException {
        for (String file : List.of("state/state.db", "state/state.db-wal")) {
            assertThat(Files.readString(server.data().resolve(file), ISO_8859_1).contains("test-key"))
                    .as(file)
                    .isFalse();
            assertThat(Files.readString(server.data().resolve(file), ISO_8859_1).contains("test-token"))
                    .as(file)
                    .isFalse();
        }
    }

    /** The id comes from where the staged record says that it came from. */
    @Test
    void aDocumentIsSentAgainUnderTheSameId() throws IOException {
        assertThat(neighbours.indexed)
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
        assertThat(neighbours.handled).containsExactly("stuck", "behind it");
    }

    @Test
    void namesAndPlacesThatWereTakenStayTaken() {
        ChannelRequest sameName =
                ChannelRequest.toObjects(streams.clicks()).with(request -> request.channel.channelName("objects"));

        assertThatThrownBy(() -> sameName.submit(deliveries.house())).isInstanceOf(ResourceInUseException.class);
        assertThatThrownBy(() -> ChannelRequest.toObjects(deliveries.events()).submit(deliveries.house()))
                .isInstanceOf(LimitExceededException.class);
        assertThatThrownBy(() -> server.lambda()
                        .createEventSourceMapping(request -> request.eventSourceArn(
                                        deliveries.jobs().arn())
                                .functionName("handle")
                                .startingPosition("LATEST")))
                .isInstanceOf(ResourceConflictException.class);
    }

    @Test
    void aLeaseIsTakenAndATransactionIsKnownByItsToken() {
        LeaseScenario leases = new LeaseScenario(server);

        leases.transact();

        assertThat(leases.table().raise("first", 7)).isTrue();
        assertThat(leases.table().keys()).containsExactly("first", "second");
    }

    @Test
    void aBucketHasItsTagsAndAnUploadItsHeaders() {
        ResponseBytes<GetObjectResponse> upload = server.s3()
                .getObjectAsBytes(
                        request -> request.bucket(LakeScenario.UPLOADS).key("notes/first.csv"));

        assertThat(upload.asUtf8String()).isEqualTo("a,b\r\n1,2\n");
        assertThat(upload.response().contentType()).isEqualTo("text/csv");
        assertThat(upload.response().metadata()).isEqualTo(Map.of("origin", "upload"));
        assertThat(server.s3()
                        .getBucketTagging(request -> request.bucket(LakeScenario.UPLOADS))
                        .tagSet())
                .map(tag -> tag.key() + "=" + tag.value())
                .containsExactly("team=shop");
    }

    /** The certificate has long expired, which Java's client overlooks in one that it is told to trust. */
    @Test
    void theCertificateAndItsKeyStillServe() {
        assertThat(server.selfSignedCertificate())
                .hasSameBinaryContentAs(sample.directory().resolve("data/tls/cert.pem"));
        assertThat(RawClient.overTls(server, HttpClient.Version.HTTP_2)
                        .get("/_millrace/health")
                        .status())
                .isEqualTo(200);
    }

    /** Signatures need the real clock, and so a server of its own. */
    @Test
    void withCredentialsABucketKeepsItsOwnerAndTheAuditLogGoesOn() throws IOException {
        try (Server secured = sample.launchOn(sample.restore())
                .with("--config", new Users().save())
                .start()) {
            Path audit = secured.data().resolve("audit.log");
            String earlier = Files.readString(sample.directory().resolve("data/audit.log"));

            assertThat(secured.s3As("stranger")
                            .listObjectsV2(request -> request.bucket(LakeScenario.UPLOADS))
                            .keyCount())
                    .isOne();
            assertThatThrownBy(() -> secured.s3().listObjectsV2(request -> request.bucket(LakeScenario.UPLOADS)))
                    .isInstanceOfSatisfying(
                            S3Exception.class,
                            refusal -> assertThat(refusal.statusCode()).isEqualTo(403));
            eventually()
                    .untilAsserted(() ->
                            assertThat(audit).content().startsWith(earlier).contains("ListBucket"));
        }
    }

    @Test
    @Order(Integer.MAX_VALUE)
    @DisabledIfSystemProperty(named = "store", matches = "kafka", disabledReason = "Only the embedded store is checked")
    void checkFindsNoDamageBeforeOrAfterAllThis() throws IOException {
        server.stop();

        assertThat(List.of(sample.copyData(), server.data())).allSatisfy(data -> {
            JsonNode report = json(Cli.offline("check", data, "--json").successfulOutput());
            assertThat(report.get("damage")).isEmpty();
            assertThat(report.get("records").asInt()).isPositive();
        });
    }

    private void flush() {
        String withoutBroker = deliveries.hose("topic").arn();
        assertThat(deliveries.flush()).allMatch(left -> !sample.onKafka() && left.startsWith(withoutBroker));
    }

    private TestChannel channel(String name) {
        return server.kinesis().listChannels(request -> {}).channelSummaries().stream()
                .filter(channel -> channel.channelName().equals(name))
                .map(channel -> new TestChannel(deliveries.house(), channel.channelARN(), name))
                .findAny()
                .orElseThrow();
    }

    /** Leaves out the members that the saved answer lacks, since a later version may say more. Equal numbers get one spelling. */
    private static JsonNode cutTo(JsonNode saved, JsonNode answer) {
        if (answer instanceof ObjectNode members) {
            ObjectNode cut = members.objectNode();
            saved.forEachEntry((name, value) -> cut.set(name, cutTo(value, members.path(name))));
            return cut;
        }
        if (answer instanceof ArrayNode list) {
            return list.arrayNode()
                    .addAll(IntStream.range(0, list.size())
                            .mapToObj(index -> cutTo(saved.path(index), list.get(index)))
                            .toList());
        }
        return answer.isNumber() && saved.isNumber() && answer.decimalValue().compareTo(saved.decimalValue()) == 0
                ? saved
                : answer;
    }
}
