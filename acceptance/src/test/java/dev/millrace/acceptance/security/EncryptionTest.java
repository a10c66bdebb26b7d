package dev.millrace.acceptance.security;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestChannel;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.services.kinesis.model.EncryptionType;
import software.amazon.awssdk.services.kinesis.model.Record;

class EncryptionTest {
    private static final String PARTITIONED =
            "DynamicPartitioningConfiguration: {Enabled: true}, BufferingHints: {SizeInMBs: 64, IntervalInSeconds: 900},"
                    + " Prefix: '~/data/!{partitionKeyFromQuery:id}/', "
                    + TestFirehose.processors(TestFirehose.query("{id: .id}"));

    private final String secret = "secret-" + UUID.randomUUID();
    private final String clear = "clear-" + UUID.randomUUID();

    @TempDir
    Path data;

    @TempDir
    Path elsewhere;

    @Tag("store")
    @Test
    void onlyLaterRecordsAreEncryptedAndOldKeysReadOldRecordsAfterACrash() throws IOException {
        TestStream written;
        try (Server server = launch().inOwnProcess().start()) {
            written = TestStream.create(server.kinesis(), 1);
            assertThat(written.put(clear).encryptionType()).isNotEqualTo(EncryptionType.KMS);
            assertThat(written.encrypt("alias/aws/kinesis").put(secret + 1).encryptionType())
                    .isEqualTo(EncryptionType.KMS);
            assertThat(written.encrypt("alias/orders")
                            .putAll(List.of(TestStream.entry(secret, (secret + 2).getBytes(UTF_8))))
                            .encryptionType())
                    .isEqualTo(EncryptionType.KMS);
            assertThat(written.summary().encryptionType() + " "
                            + written.summary().keyId())
                    .isEqualTo("KMS alias/orders");
            written.stopEncrypting("alias/orders");
            written.put("last");
        }

        try (Server server = launch().start()) {
            TestStream stream = written.via(server.kinesis());

            assertThat(stream.readAll())
                    .extracting(
                            record -> record.data().asUtf8String(),
                            Record::partitionKey,
                            record -> record.encryptionType() == EncryptionType.KMS)
                    .containsExactly(
                            tuple(clear, "key", false),
                            tuple(secret + 1, "key", true),
                            tuple(secret + 2, secret, true),
                            tuple("last", "key", false));
            assertThat(stream.summary().encryptionType()).isEqualTo(EncryptionType.NONE);
            assertThat(filesHolding(clear)).isNotEmpty();
            assertThat(filesHolding(secret)).isEmpty();
        }
    }

    @Tag("store")
    @Test
    void whatDeliveriesHoldAndStageIsEncryptedToo() throws IOException {
        String record = "{\"id\": 1, \"text\": \"" + secret + "\"}";
        try (Server server = launch().withFrozenClock().start()) {
            Lakehouse house = Lakehouse.local(server);
            TestStream stream = TestStream.createOnDemand(server.kinesis()).encrypt("alias/orders");
            TestChannel channel = ChannelRequest.toObjects(stream).create(house);
            TestFirehose fed = TestFirehose.toS3(house, stream, PARTITIONED);
            TestFirehose direct = TestFirehose.toS3(house, PARTITIONED);
            direct.client().startDeliveryStreamEncryption(request -> request.deliveryStreamName(direct.name()));
            TestFirehose plain = TestFirehose.toS3(house, PARTITIONED);

            List.of(record, "not JSON: " + secret).forEach(text -> {
                stream.put(text);
                direct.put(text);
            });
            plain.put(record.replace(secret, clear));
            server.advanceClock(Duration.ofMinutes(2));

            // The log that takes the puts has it, and the stage's: so the others have been staged by now too.
            eventually().until(() -> filesHolding(clear).size() == 2);
            assertThat(filesHolding(secret)).isEmpty();
            channel.flush();
            assertThat(List.of(channel.lines(), fed.lines("data"), direct.lines("data")))
                    .containsOnly(List.of(record));
            assertThat(List.of(fed.failures(""), direct.failures("")))
                    .allMatch(failures -> failures.toString().contains(secret));
            assertThat(filesHolding(secret)).isEmpty();
            assertThat(server.log()).doesNotContain(secret);
        }
    }

    @Test
    void aDisabledKeyGivesKmsErrorsAndLosesNothing() {
        try (Server server = launch().start()) {
            Lakehouse house = Lakehouse.local(server);
            String key = keys().output("create", "orders");
            TestStream stream =
                    TestStream.createOnDemand(server.kinesisWithoutRetries()).encrypt("alias/orders");
            TestChannel channel = ChannelRequest.toObjects(stream).create(house);
            TestFirehose fed = TestFirehose.toS3(house, stream, "");
            TestFirehose direct = TestFirehose.named(house)
                    .create(TestFirehose.s3("")
                            + ", DeliveryStreamEncryptionConfigurationInput: {KeyType: 'CUSTOMER_MANAGED_CMK', KeyARN: 'arn:aws:kms:us-east-1:"
                            + Server.ACCOUNT + ":key/" + key + "'}");
            stream.put("{}");
            direct.put("{}");

            keys().change(server, "disable", "orders");

            assertRefused("KMSDisabledException", () -> stream.put("refused")).contains(key);
            assertRefused("KMSDisabledException", () -> stream.putAll(TestStream.entries(2, 10)));
            assertRefused("KMSDisabledException", stream::readAll);
            assertRefused(
                    "KMSDisabledException",
                    () -> TestStream.create(server.kinesis(), 1).encrypt(key));
            assertRefused("InvalidKMSResourceException", () -> direct.put("refused"));
            assertThat(List.of(
                            channel.tryFlush().orElseThrow(),
                            fed.tryFlush().toString(),
                            direct.tryFlush().toString()))
                    .allMatch(reason -> reason.contains("disabled"));

            keys().change(server, "enable", key);

            channel.flush();
            assertThat(List.of(stream.readTexts(), channel.lines(), fed.lines(""), direct.lines("")))
                    .containsOnly(List.of("{}"));
        }
    }

    @Test
    void withoutItsKeyringTheDataGivesErrorsUntilThatIsBack() {
        TestStream written;
        try (Server server = launch().start()) {
            written = TestStream.create(server.kinesis(), 1).encrypt("alias/orders");
            written.put(secret);
        }

        try (Server server =
                launch().with("--keyring", elsewhere.resolve("empty.json")).start()) {
            assertRefused("KMSNotFoundException", written.via(server.kinesis())::readAll);
            assertRefused(
                    "KMSNotFoundException", () -> written.via(server.kinesis()).put("not in the clear"));
        }
        try (Server server = launch().start()) {
            assertThat(written.via(server.kinesis()).readTexts()).containsExactly(secret);
        }
    }

    private KeysCommand keys() {
        return new KeysCommand(elsewhere.resolve("keyring.json"));
    }

    private Launch launch() {
        return Launch.on(data).with("--keyring", keys().keyring());
    }

    /** Looks everywhere but in the buckets. */
    private List<Path> filesHolding(String text) throws IOException {
        return new Marker(text)
                .filesIn(data).stream()
                        .filter(file -> !file.startsWith(data.resolve("buckets")))
                        .toList();
    }
}
