package dev.millrace.acceptance.security;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.harness.Refusals.assertS3Error;
import static dev.millrace.acceptance.harness.Users.allow;
import static dev.millrace.acceptance.harness.Users.deny;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Cli;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestChannel;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestStream;
import dev.millrace.acceptance.harness.Users;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.kinesis.model.ChannelStatus;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;
import software.amazon.awssdk.services.s3.model.PutObjectRequest;
import software.amazon.awssdk.utils.Md5Utils;

/** Objects under a KMS key in local buckets. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class EncryptedBucketsTest {
    private static final String BUCKET = Lakehouse.BUCKET;

    private final KeysCommand keys =
            new KeysCommand(Repository.newScratchDirectory().resolve("keyring.json"));
    private final String key = arnOf(keys.output("create", "objects"));
    private final Server server = new Users()
            .user("writer", Users.EVERYTHING, deny("kms:Decrypt", key))
            .user("reader", allow("s3:*", "*"), allow("kms:Decrypt", key))
            .launch(Repository.newScratchDirectory())
            .with("--keyring", keys.keyring())
            .start();
    private final S3Client s3 = server.s3();
    private final Lakehouse house = Lakehouse.local(server);

    @BeforeAll
    void createBucket() {
        s3.createBucket(request -> request.bucket(BUCKET));
    }

    @AfterAll
    void stop() {
        server.close();
    }

    @Test
    void anUploadIsEncryptedOnDiskAndServedAsItWasPut() throws IOException {
        String secret = "secret-" + UUID.randomUUID();
        String text = secret.repeat(5000);

        String etag = put(s3, "upload", text, request -> request.ssekmsKeyId("alias/objects"));

        HeadObjectResponse head =
                s3.headObject(request -> request.bucket(BUCKET).key("upload"));
        assertThat(List.of(head.contentLength(), head.eTag(), head.serverSideEncryptionAsString(), head.ssekmsKeyId()))
                .isEqualTo(List.of((long) text.length(), etag, "aws:kms", key));
        assertThat(s3.listObjectsV2(request -> request.bucket(BUCKET).prefix("upload"))
                        .contents())
                .map(object -> object.size() + object.eTag())
                .containsExactly(text.length() + etag);
        assertThat(read(s3, "upload")).isEqualTo(text);
        assertThat(s3.getObjectAsBytes(
                                request -> request.bucket(BUCKET).key("upload").range("bytes=65530-65540"))
                        .asUtf8String())
                .isEqualTo(text.substring(65530, 65541));
        assertThat(DataFiles.holding(List.of(secret), server.data())).isEmpty();
    }

    @Test
    void partsAndCopiesAreEncryptedToo() throws IOException {
        String secret = "secret-" + UUID.randomUUID();
        String first = secret.repeat(130_000);
        put(s3, "source", secret, request -> {});
        String id = s3.createMultipartUpload(request -> request.bucket(BUCKET)
                        .key("parts")
                        .serverSideEncryption("aws:kms")
                        .ssekmsKeyId(key))
                .uploadId();
        String one = s3.uploadPart(
                        request ->
                                request.bucket(BUCKET).key("parts").uploadId(id).partNumber(1),
                        RequestBody.fromString(first))
                .eTag();
        String two = s3.uploadPartCopy(request -> request.sourceBucket(BUCKET)
                        .sourceKey("source")
                        .copySourceRange("bytes=1-5")
                        .destinationBucket(BUCKET)
                        .destinationKey("parts")
                        .uploadId(id)
                        .partNumber(2))
                .copyPartResult()
                .eTag();
        assertThat(DataFiles.holding(List.of(secret), server.data())).isEmpty();

        s3.completeMultipartUpload(request -> request.bucket(BUCKET)
                .key("parts")
                .uploadId(id)
                .multipartUpload(upload -> upload.parts(
                        part -> part.partNumber(1).eTag(one),
                        part -> part.partNumber(2).eTag(two))));
        s3.copyObject(request -> request.sourceBucket(BUCKET)
                .sourceKey("parts")
                .destinationBucket(BUCKET)
                .destinationKey("copy")
                .serverSideEncryption("aws:kms"));

        assertThat(read(s3, "copy").equals(first + "ecret")).isTrue();
        assertThat(DataFiles.holding(List.of(secret), server.data())).isEmpty();
    }

    @Test
    void aes256IsServedAsOnS3AndIsWhatACopyOfAnEncryptedObjectGetsByDefault() throws IOException {
        String secret = "secret-" + UUID.randomUUID();
        put(s3, "original", secret, request -> request.ssekmsKeyId(key));
        String etag = put(s3, "aes", secret, request -> request.serverSideEncryption("AES256"));
        s3.copyObject(request -> request.sourceBucket(BUCKET)
                .sourceKey("original")
                .destinationBucket(BUCKET)
                .destinationKey("moved"));
        String id = s3.createMultipartUpload(request -> request.bucket(BUCKET).key("moved-in-parts"))
                .uploadId();
        String part = s3.uploadPartCopy(request -> request.sourceBucket(BUCKET)
                        .sourceKey("original")
                        .destinationBucket(BUCKET)
                        .destinationKey("moved-in-parts")
                        .uploadId(id)
                        .partNumber(1))
                .copyPartResult()
                .eTag();
        assertThat(DataFiles.holding(List.of(secret), server.data())).isEmpty();
        s3.completeMultipartUpload(request -> request.bucket(BUCKET)
                .key("moved-in-parts")
                .uploadId(id)
                .multipartUpload(
                        upload -> upload.parts(only -> only.partNumber(1).eTag(part))));
        s3.copyObject(request -> request.sourceBucket(BUCKET)
                .sourceKey("aes")
                .destinationBucket(BUCKET)
                .destinationKey("under-kms")
                .serverSideEncryption("aws:kms"));

        assertThat(etag)
                .as("the MD5, which clients compare")
                .contains(HexFormat.of().formatHex(Md5Utils.computeMD5Hash(secret.getBytes(UTF_8))));
        assertThat(List.of("aes", "moved", "moved-in-parts", "under-kms"))
                .allSatisfy(name -> assertThat(read(s3, name)).isEqualTo(secret))
                .map(name -> s3.headObject(request -> request.bucket(BUCKET).key(name))
                        .serverSideEncryptionAsString())
                .containsExactly("AES256", "AES256", "AES256", "aws:kms");
        assertThat(DataFiles.holding(List.of(secret), server.data())).isEmpty();
    }

    @Test
    void readingNeedsDecryptAndWritingNeedsGenerateDataKey() {
        S3Client writer = server.s3As("writer");
        S3Client reader = server.s3As("reader");

        put(writer, "guarded", "text", request -> request.ssekmsKeyId(key));

        assertThat(read(reader, "guarded")).isEqualTo("text");
        assertS3Error(403, "AccessDenied", () -> read(writer, "guarded"));
        assertS3Error(
                403,
                "AccessDenied",
                () -> writer.copyObject(request -> request.sourceBucket(BUCKET)
                        .sourceKey("guarded")
                        .destinationBucket(BUCKET)
                        .destinationKey("in-clear")));
        assertS3Error(
                403,
                "AccessDenied",
                () -> put(reader, "guarded", "other", request -> request.ssekmsKeyId("alias/objects")));
    }

    @Test
    void settingsThatWouldNotBeAppliedAreRefused() {
        assertS3Error(
                400,
                "KMS.NotFoundException",
                () -> put(s3, "refused", "", request -> request.ssekmsKeyId(arnOf("made-up"))));
        assertS3Error(
                400,
                "InvalidArgument",
                () -> put(
                        s3,
                        "refused",
                        "",
                        request -> request.serverSideEncryption((String) null).ssekmsKeyId(key)));
        List.<Consumer<PutObjectRequest.Builder>>of(
                        request -> request.serverSideEncryption("aws:kms:dsse"),
                        request -> request.ssekmsEncryptionContext("e30="),
                        request -> request.bucketKeyEnabled(true),
                        request -> request.sseCustomerAlgorithm("AES256"))
                .forEach(setting -> assertS3Error(501, "NotImplemented", () -> put(s3, "refused", "", setting)));
        assertThat(house.keys(BUCKET, "refused")).isEmpty();
    }

    @Test
    void whatDeliveriesWriteIsEncrypted() throws IOException {
        String secret = "secret-" + UUID.randomUUID();
        TestStream stream = TestStream.createOnDemand(server.kinesis());
        TestChannel objects = under(key, ChannelRequest.toObjects(stream)).create(house);
        TestChannel table = under(key, ChannelRequest.toTable(server, stream, ChannelRequest.EVENT_SCHEMA))
                .create(house);
        TestFirehose hose = TestFirehose.toS3(
                house,
                String.join(
                        ", ",
                        encryption(key),
                        "DynamicPartitioningConfiguration: {Enabled: true}, BufferingHints: {SizeInMBs: 64, IntervalInSeconds: 900}",
                        "Prefix: '~/data/!{partitionKeyFromQuery:id}/'",
                        TestFirehose.processors(TestFirehose.query("{id: .id}")),
                        TestFirehose.BACKUP.replace("Prefix", encryption(key) + ", Prefix")));

        TestFirehose toTable = TestFirehose.named(house).create("""
                IcebergDestinationConfiguration: {RoleARN: '%s', S3Configuration: {%s, %s},
                  CatalogConfiguration: {CatalogARN: 'arn:aws:glue:us-east-1:%s:catalog/s3tablescatalog/lake'},
                  DestinationTableConfigurationList: [{DestinationDatabaseName: 'tests', DestinationTableName: '%s'}]}""".formatted(
                        TestFirehose.ROLE, TestFirehose.BUCKET, encryption(key), Server.ACCOUNT, table.name()));
        toTable.put(ChannelRequest.event(3), secret).flush();
        for (String text : List.of(ChannelRequest.event(1), secret, ChannelRequest.event(2))) {
            stream.put(text);
            hose.put(text).flush();
        }

        assertThat(objects.lines()).containsExactlyInAnyOrder(ChannelRequest.event(1), ChannelRequest.event(2));
        assertThat(table.ids()).containsExactlyInAnyOrder(1L, 2L, 3L);
        assertThat(toTable.failures("")).singleElement().asString().contains(secret);
        assertThat(hose.failures("")).singleElement().asString().contains(secret);
        assertThat(hose.bodies("backup")).contains(secret);
        Path buckets = server.data().resolve("buckets");
        assertThat(DataFiles.holding(
                        List.of(secret, ChannelRequest.event(1), "rawData", "PAR1", "avro.schema"), buckets))
                .isEmpty();
        assertThat(objects.deadLetters()).hasSize(1);
        assertThat(server.raw()
                        .send(server.raw().as("writer", table.tablePath()))
                        .status())
                .isEqualTo(403);
    }

    @Test
    void aKeyThatIsDisabledOrWasNeverMadeIsAnOutage() {
        TestFirehose hose = TestFirehose.toS3(house, encryption(arnOf("x").replace("key/x", "alias/later")));
        assertThat(hose.put("first").tryFlush()).singleElement().asString().contains("alias/later", "does not exist");
        TestChannel channel = under(
                        "alias/later", ChannelRequest.toObjects(TestStream.createOnDemand(server.kinesis())))
                .submit(house);
        eventually().until(() -> channel.status() == ChannelStatus.FAILED);

        // The retry that needs the new key reads the keyring itself, so the log may show no reload.
        keys.output("create", "later");
        String first = hose.flush().keys("data").get(0);
        keys.change(server, "disable", "later");

        assertThat(hose.put("second").tryFlush()).singleElement().asString().contains("is disabled");
        assertS3Error(400, "KMS.DisabledException", () -> read(s3, first));
        assertThat(hose.keys("")).containsExactly(first);
        keys.change(server, "enable", "later");
        assertThat(hose.flush().bodies("")).containsExactlyInAnyOrder("first", "second");
    }

    @Test
    @DisabledIfSystemProperty(named = "store", matches = "kafka", disabledReason = "Only the embedded store is checked")
    void checkNoticesThatTheKeyOfAnObjectIsMissing() throws IOException {
        Path data = Repository.newScratchDirectory();
        try (Server own = Launch.on(data).start()) {
            own.s3().createBucket(request -> request.bucket(BUCKET));
            put(own.s3(), "k", "text", request -> request.ssekmsKeyId(arnOf("lost")));
            own.stop();
        }
        Files.delete(data.resolve("keyring.json"));

        Program.Outcome outcome = Cli.offline("check", data);

        assertThat(outcome.status()).isEqualTo(3);
        assertThat(outcome.output()).contains("bucket " + BUCKET, arnOf("lost") + " is missing");
    }

    private static ChannelRequest under(String keyId, ChannelRequest request) {
        request.channel.encryptionConfiguration(
                encryption -> encryption.encryptionType("KMS").keyId(keyId));
        return request;
    }

    private static String encryption(String arn) {
        return "EncryptionConfiguration: {KMSEncryptionConfig: {AWSKMSKeyARN: '" + arn + "'}}";
    }

    private static String arnOf(String id) {
        return "arn:aws:kms:us-east-1:" + Server.ACCOUNT + ":key/" + id;
    }

    private static String put(S3Client client, String name, String text, Consumer<PutObjectRequest.Builder> changes) {
        return client.putObject(
                        request ->
                                changes.accept(request.bucket(BUCKET).key(name).serverSideEncryption("aws:kms")),
                        RequestBody.fromString(text))
                .eTag();
    }

    private static String read(S3Client client, String name) {
        return client.getObjectAsBytes(request -> request.bucket(BUCKET).key(name))
                .asUtf8String();
    }
}
