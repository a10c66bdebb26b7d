package dev.millrace.acceptance.security;

import static dev.millrace.acceptance.harness.Refusals.assertDenied;
import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static dev.millrace.acceptance.harness.Users.allow;
import static dev.millrace.acceptance.harness.Users.deny;
import static dev.millrace.acceptance.harness.Users.sharing;
import static dev.millrace.acceptance.harness.Users.when;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import dev.millrace.acceptance.harness.TrustedCertificate;
import dev.millrace.acceptance.harness.Users;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.services.kinesis.KinesisAsyncClient;
import software.amazon.awssdk.services.kinesis.KinesisClient;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;
import software.amazon.awssdk.services.kinesis.model.SubscribeToShardEvent;
import software.amazon.awssdk.services.kinesis.model.SubscribeToShardResponseHandler;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.S3Exception;

@Tag("store")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class PoliciesTest {
    private static final String STREAMS = "arn:aws:kinesis:*:" + Server.ACCOUNT + ":stream/";

    private final Users users = new Users()
            .user("producer", allow("kinesis:PutRecord*", STREAMS + "*"), deny("kinesis:*", STREAMS + "closed"))
            .user("secure", when(allow("kinesis:*", "*"), "{Bool: {'aws:SecureTransport': true}}"))
            .user("near", when(allow("kinesis:*", "*"), "{IpAddress: {'aws:SourceIp': '127.0.0.0/8'}}"))
            .user("far", when(allow("kinesis:*", "*"), "{IpAddress: {'aws:SourceIp': '192.0.2.0/24'}}"))
            .credential(
                    "red",
                    "principal: '" + Users.arn(Server.ACCOUNT, "user/red") + "', tags: {team: 'red'}, policies: ["
                            + Users.policy(
                                    when(
                                            allow("kinesis:*", "*"),
                                            "{StringEquals: {'aws:ResourceTag/team': '${aws:PrincipalTag/team}'}}"),
                                    when(
                                            allow("kinesis:*", "*"),
                                            "{StringEquals: {'aws:RequestTag/team': 'red'}, Null: {'aws:ResourceTag/team': true}}"))
                            + "]")
            .user(
                    "analyst",
                    allow("s3:GetObject", "arn:aws:s3:::reports/open/*"),
                    when(allow("s3:ListBucket", "arn:aws:s3:::reports"), "{StringLike: {'s3:prefix': 'open/*'}}"))
            .userOf(Users.OTHER_ACCOUNT, "intern");
    private final Server server = users.launch(Repository.newScratchDirectory()).start();

    @AfterAll
    void stop() {
        server.close();
    }

    @Test
    void aUserMayDoWhatIsAllowedAndNotDenied() {
        TestStream open = TestStream.create(server.kinesis(), 1);
        TestStream closed = new TestStream(server.kinesis(), "closed").create(request -> request.shardCount(1));
        KinesisClient producer = server.kinesisAs("producer");

        open.via(producer).put("allowed");

        assertDenied(() -> closed.via(producer).put("denied")).contains("explicit deny");
        assertDenied(() -> open.via(producer).iterator(ShardIteratorType.LATEST))
                .isEqualTo(
                        "User: %s is not authorized to perform: kinesis:GetShardIterator on resource: %s because no identity-based policy allows the kinesis:GetShardIterator action",
                        Users.arn(Server.ACCOUNT, "user/producer"), open.arn());
        assertDenied(() -> open.via(producer).page(open.iterator(ShardIteratorType.TRIM_HORIZON)));
        assertThat(open.readTexts()).containsExactly("allowed");
        assertThat(closed.readTexts()).isEmpty();
    }

    @Test
    void conditionsSeeTheConnection() {
        KinesisClient overTls = server.kinesis(builder -> builder.endpointOverride(server.tlsEndpoint())
                .credentialsProvider(StaticCredentialsProvider.create(AwsBasicCredentials.create("secure", "secure")))
                .httpClientBuilder(Apache5HttpClient.builder()
                        .tlsTrustManagersProvider(() -> TrustedCertificate.managers(server.selfSignedCertificate()))));

        assertThat(List.of(overTls, server.kinesisAs("near")))
                .allMatch(client -> client.describeLimits().shardLimit() > 0);
        assertDenied(server.kinesisAs("secure")::describeLimits);
        assertDenied(server.kinesisAs("far")::describeLimits);
    }

    @Test
    void conditionsSeeTheTagsOfThePrincipalTheRequestAndTheResource() {
        KinesisClient red = server.kinesisAs("red");
        TestStream blues = new TestStream(server.kinesis(), TestStream.newName())
                .create(request -> request.tags(Map.of("team", "blue")));

        TestStream own =
                new TestStream(red, TestStream.newName()).create(request -> request.tags(Map.of("team", "red")));
        own.put("ours");

        assertThat(own.readTexts()).containsExactly("ours");
        assertDenied(() -> blues.via(red).put("theirs"));
        assertDenied(() ->
                red.addTagsToStream(request -> request.streamName(blues.name()).tags(Map.of("team", "red"))));
        assertDenied(() -> TestStream.create(red, 1));
    }

    @Test
    void aResourcePolicySharesAStreamWithThoseWhomTheirOwnAccountAllowsToo() {
        TestStream stream = TestStream.create(server.kinesis(), 1);
        String arn = stream.arn();
        Consumer<String> putAs = key -> server.kinesisAs(key)
                .putRecord(request -> request.streamARN(arn).partitionKey("k").data(SdkBytes.fromUtf8String(key)));
        assertDenied(() -> putAs.accept("stranger")).contains("no resource-based policy allows");

        server.kinesis()
                .putResourcePolicy(request ->
                        request.resourceARN(arn).policy(sharing(arn, Users.OTHER_ACCOUNT, "kinesis:PutRecord")));
        putAs.accept("stranger");

        assertDenied(() -> putAs.accept("intern")).contains("no identity-based policy allows");
        assertDenied(() -> server.kinesisAs("stranger").listShards(request -> request.streamARN(arn)));
        server.kinesis().deleteResourcePolicy(request -> request.resourceARN(arn));
        assertDenied(() -> putAs.accept("stranger"));
        assertThat(stream.readTexts()).containsExactly("stranger");
    }

    @Test
    void aConsumersPolicyLetsAnotherAccountSubscribe() {
        TestStream stream = TestStream.create(server.kinesis(), 1);
        String consumer = stream.register("partner");
        stream.put("shared");
        stream.split(0, BigInteger.TEN);
        server.kinesis()
                .putResourcePolicy(request -> request.resourceARN(consumer)
                        .policy(sharing(consumer, Users.OTHER_ACCOUNT, "kinesis:SubscribeToShard")));
        List<String> seen = new CopyOnWriteArrayList<>();

        server.as("stranger", KinesisAsyncClient.builder())
                .subscribeToShard(
                        request -> request.consumerARN(consumer)
                                .shardId(TestStream.shardId(0))
                                .startingPosition(start -> start.type(ShardIteratorType.TRIM_HORIZON)),
                        SubscribeToShardResponseHandler.builder()
                                .subscriber(event ->
                                        seen.addAll(TestStream.texts(((SubscribeToShardEvent) event).records())))
                                .build())
                .join();

        assertThat(seen).containsExactly("shared");
    }

    @Test
    void aPolicyThatCannotBeEvaluatedIsRefusedAndOneThatDeniesAllCanBeTakenBack() {
        TestStream stream = TestStream.create(server.kinesis(), 1);
        String arn = stream.arn();
        String denyAll = "{Effect: 'Deny', Principal: '*', Action: 'kinesis:*', Resource: '" + arn + "'}";
        Consumer<String> set = statement -> server.kinesis()
                .putResourcePolicy(request -> request.resourceARN(arn).policy(Users.policy(statement)));

        assertInvalid(() -> set.accept(when(denyAll, "{StringEquals: {'aws:SourceVpce': 'vpce-1'}}")))
                .contains("aws:SourceVpce");
        set.accept(denyAll);
        assertDenied(() -> stream.put("denied"));
        server.kinesis().deleteResourcePolicy(request -> request.resourceARN(arn));

        assertThat(stream.readTexts()).isEmpty();
    }

    @Test
    void bucketsObeyPoliciesByPrefixAndKeepTheirOwnerAfterTheyAreDeleted() {
        S3Client analyst = server.s3As("analyst");
        S3Client stranger = server.s3As("stranger");
        List.of("reports", "gone").forEach(bucket -> server.s3().createBucket(request -> request.bucket(bucket)));
        server.s3().deleteBucket(request -> request.bucket("gone"));
        List.of("open/a", "secret/a")
                .forEach(key -> server.s3()
                        .putObject(request -> request.bucket("reports").key(key), RequestBody.fromString(key)));

        assertThat(analyst.getObjectAsBytes(request -> request.bucket("reports").key("open/a"))
                        .asUtf8String())
                .isEqualTo("open/a");
        assertThat(new Lakehouse(server, analyst).keys("reports", "open/")).containsExactly("open/a");
        assertThatThrownBy(() -> new Lakehouse(server, analyst).keys("reports", ""))
                .hasMessageContaining("s3:ListBucket");
        assertThatThrownBy(() -> analyst.getObjectAsBytes(
                        request -> request.bucket("reports").key("secret/a")))
                .hasMessageContaining("s3:GetObject");
        assertThatThrownBy(() -> analyst.getObjectAsBytes(
                        request -> request.bucket("reports").key("open/../secret/a")))
                .isInstanceOf(S3Exception.class);
        assertThatThrownBy(() -> stranger.createBucket(request -> request.bucket("gone")))
                .hasMessageContaining("Status Code: 409");
    }
}
