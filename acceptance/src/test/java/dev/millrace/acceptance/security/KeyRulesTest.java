package dev.millrace.acceptance.security;

import static dev.millrace.acceptance.harness.Json.json;
import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static dev.millrace.acceptance.harness.Refusals.assertNotFound;
import static dev.millrace.acceptance.harness.Refusals.assertNotValid;
import static dev.millrace.acceptance.harness.Refusals.assertOverLimit;
import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static dev.millrace.acceptance.harness.Users.allow;
import static dev.millrace.acceptance.harness.Users.sharing;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestStream;
import dev.millrace.acceptance.harness.Users;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import software.amazon.awssdk.services.kinesis.model.EncryptionType;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;

/** AWS's rules for who may use which key, and for what. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class KeyRulesTest {
    private static final String MANAGED = "alias/aws/kinesis";

    private final Server server = new Users()
            .user("keyless", allow("kinesis:*", "*"))
            .role("keyless", allow("s3:*", "*"), allow("kinesis:*", "*"))
            .launch(Repository.newScratchDirectory())
            .with("--limits", "aws")
            .start();
    private final Lakehouse house = Lakehouse.local(server);

    @AfterAll
    void stop() {
        server.close();
    }

    @Test
    void aStreamUnderTheManagedKeyFeedsNoChannelWhicheverComesFirst() {
        TestStream encrypted = TestStream.createOnDemand(server.kinesis()).encrypt(MANAGED);
        TestStream feeding = TestStream.createOnDemand(server.kinesis());
        ChannelRequest.toObjects(feeding).create(house);

        assertNotValid(() -> ChannelRequest.toObjects(encrypted).submit(house)).contains("AWS managed key");
        assertThatThrownBy(() -> feeding.encrypt(MANAGED)).hasMessageContaining("AWS managed key");
        assertThat(feeding.summary().encryptionType()).isEqualTo(EncryptionType.NONE);
    }

    @Test
    void aStreamUnderTheManagedKeyIsNotSharedWhicheverComesFirst() {
        TestStream encrypted = TestStream.create(server.kinesis(), 1).encrypt(MANAGED);
        TestStream shared = TestStream.create(server.kinesis(), 1);
        share(shared.arn());

        assertInvalid(() -> share(encrypted.arn())).contains("AWS managed key");
        assertInvalid(() -> share(encrypted.register("partner"))).contains("AWS managed key");
        assertInvalid(() -> server.kinesis()
                        .putResourcePolicy(request -> request.resourceARN(encrypted.arn())
                                .policy(sharing(encrypted.arn(), "*", "kinesis:GetRecords"))))
                .contains("AWS managed key");
        assertInvalid(() -> shared.encrypt(MANAGED)).contains("AWS managed key");
    }

    @Test
    void anotherAccountReadsWhatIsUnderACustomersKeyButNotWhatTheManagedKeyLeftBehind() {
        TestStream stream = TestStream.create(server.kinesis(), 1).encrypt(MANAGED);
        stream.put("managed");
        String later =
                stream.encrypt(createKey("alias/shared")).put("customer's").sequenceNumber();
        share(stream.arn());
        TestStream strangers = stream.via(server.kinesisAs("stranger"));

        assertRefused(
                "KMSAccessDeniedException", () -> strangers.page(stream.iterator(ShardIteratorType.TRIM_HORIZON)));
        assertThat(TestStream.texts(strangers.readFrom(stream.iterator(
                        ShardIteratorType.AT_SEQUENCE_NUMBER, request -> request.startingSequenceNumber(later)))))
                .containsExactly("customer's");
    }

    @Test
    void aCustomersKeyNeedsRightsOfItsOwnAndTheManagedKeyNone() {
        TestStream stream = TestStream.createOnDemand(server.kinesis()).encrypt(MANAGED);
        TestStream keyless = stream.via(server.kinesisAs("keyless"));
        keyless.put("managed");
        assertThat(keyless.readTexts()).containsExactly("managed");

        stream.encrypt(createKey("alias/guarded")).put("guarded");

        assertRefused("KMSAccessDeniedException", () -> keyless.put("refused")).contains("kms:GenerateDataKey");
        assertRefused("KMSAccessDeniedException", keyless::readAll).contains("kms:Decrypt");
        assertNotValid(() -> ChannelRequest.toObjects(stream)
                        .with(request ->
                                request.channel.serviceExecutionRoleARN(Users.arn(Server.ACCOUNT, "role/keyless")))
                        .submit(house))
                .contains("kms:Decrypt");
    }

    @Test
    void aChannelsOwnKeyMustBeCustomerManaged() {
        ChannelRequest request = ChannelRequest.toObjects(TestStream.createOnDemand(server.kinesis()));
        request.channel.encryptionConfiguration(
                encryption -> encryption.encryptionType("KMS").keyId(MANAGED));

        assertNotValid(() -> request.submit(house)).contains("AWS managed key");
    }

    @Test
    void withCredentialsAKeyThatIsNotInTheKeyringIsRefusedAndNotMade() {
        TestStream stream = TestStream.create(server.kinesis(), 1);

        assertRefused(
                "KMSNotFoundException",
                () -> stream.encrypt("arn:aws:kms:us-east-1:" + Server.ACCOUNT + ":key/made-up"));

        assertThat(keys().output("list")).doesNotContain("made-up");
    }

    @Test
    void encryptionStartsAtMost25TimesADayAndStopsOnlyIfItIsOn() {
        TestStream stream = TestStream.create(server.kinesisWithoutRetries(), 1);
        assertInvalid(() -> stream.stopEncrypting(MANAGED)).contains("not encrypted");
        assertRefused(
                "KMSNotFoundException", () -> stream.encrypt("arn:aws:kms:eu-west-1:" + Server.ACCOUNT + ":key/1234"));

        IntStream.range(0, 25).forEach(time -> stream.encrypt(MANAGED));

        assertOverLimit(() -> stream.encrypt(MANAGED)).contains("25 times");
        server.advanceClock(Duration.ofHours(25));
        assertThat(stream.encrypt(MANAGED).summary().keyId()).isEqualTo(MANAGED);
    }

    @Test
    void firehoseEncryptsOnlyWhatIsPutDirectlyAndSaysWhenItDoes() {
        TestFirehose direct = TestFirehose.toS3(house, "");
        TestFirehose fed = TestFirehose.toS3(house, TestStream.create(server.kinesis(), 1), "");
        List<byte[]> record = List.of("x".getBytes(UTF_8));

        server.firehose().startDeliveryStreamEncryption(request -> request.deliveryStreamName(direct.name()));
        assertThat(Json.of(direct.describe().deliveryStreamEncryptionConfiguration()))
                .isEqualTo(json("{Status: 'ENABLED', KeyType: 'AWS_OWNED_CMK'}"));
        assertThat(direct.tryPut(record).encrypted()).isTrue();
        server.firehose().stopDeliveryStreamEncryption(request -> request.deliveryStreamName(direct.name()));
        assertThat(direct.tryPut(record).encrypted()).isFalse();

        assertThat(direct.flush().bodies("data")).containsExactly("xx");
        assertInvalid(() -> server.firehose()
                        .startDeliveryStreamEncryption(request -> request.deliveryStreamName(fed.name())))
                .contains("Direct PUT");
    }

    @Test
    void toStopFirehosesEncryptionNeedsAStreamButNoEncryption() {
        try (TestFirehose plain = TestFirehose.toS3(house, "")) {
            server.firehose().stopDeliveryStreamEncryption(request -> request.deliveryStreamName(plain.name()));

            assertThat(plain.describe().deliveryStreamEncryptionConfiguration().statusAsString())
                    .isEqualTo("DISABLED");
            assertNotFound(() ->
                    server.firehose().stopDeliveryStreamEncryption(request -> request.deliveryStreamName("absent")));
        }
    }

    private void share(String arn) {
        String action = arn.contains("/consumer/") ? "kinesis:SubscribeToShard" : "kinesis:GetRecords";
        server.kinesis()
                .putResourcePolicy(
                        request -> request.resourceARN(arn).policy(sharing(arn, Users.OTHER_ACCOUNT, action)));
    }

    private String createKey(String alias) {
        keys().output("create", alias);
        return alias;
    }

    private KeysCommand keys() {
        return new KeysCommand(server.data().resolve("keyring.json"));
    }
}
