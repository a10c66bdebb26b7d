package dev.millrace.acceptance.stored;

import static dev.millrace.acceptance.harness.Await.eventually;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.RawClient;
import dev.millrace.acceptance.harness.Server;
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
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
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

/** Today's server serves all that a release has stored: records, settings, names, leases, buckets and certificates. */
class SamplesTest extends SampleSuite {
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
        assertThat(server.kinesisWithoutRetriesIn(Region.of(SampleStubs.DECLARED_REGION))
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
