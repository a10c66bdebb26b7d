package dev.millrace.acceptance.labels;

import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static dev.millrace.acceptance.harness.Refusals.assertNotFound;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.kinesis.KinesisClient;

class ResourcePoliciesTest {
    private final KinesisClient kinesis = Server.shared().kinesis();
    private final TestStream stream = TestStream.create(kinesis, 1);
    private final String arn = stream.arn();

    @Test
    void aPolicyIsStoredReplacedAndDeleted() {
        put(arn, policy("Allow", "kinesis:GetRecords", arn));
        put(arn, policy("Deny", "kinesis:*", "arn:aws:kinesis:*:*:stream/stream-*"));

        assertThat(get(arn)).isEqualTo(policy("Deny", "kinesis:*", "arn:aws:kinesis:*:*:stream/stream-*"));
        kinesis.deleteResourcePolicy(request -> request.resourceARN(arn));
        assertThat(get(arn)).isEqualTo("{}");
        assertNotFound(() -> kinesis.deleteResourcePolicy(request -> request.resourceARN(arn)))
                .isEqualTo("No resource policy found for resource ARN %s.", arn);
    }

    @Test
    void aConsumersPolicyIsItsOwnAndGoesWithIt() {
        String consumer = stream.register("app");
        put(consumer, policy("Allow", "kinesis:SubscribeToShard", consumer));

        assertThat(get(consumer)).contains("SubscribeToShard");
        assertThat(get(arn)).isEqualTo("{}");
        kinesis.deregisterStreamConsumer(request -> request.consumerARN(consumer));
        assertNotFound(() -> get(consumer));
        assertThat(get(stream.register("app"))).isEqualTo("{}");
    }

    @Test
    void aFaultyPolicyIsRefusedWithItsFault() {
        assertInvalid(() -> put(arn, "{")).isEqualTo("Policy validation error: This policy contains invalid Json");
        assertInvalid(() -> put(arn, "[".repeat(10_000))).contains("invalid Json");
        assertInvalid(() -> put(arn, "{}")).contains("no Statement");
        assertInvalid(() -> put(arn, policy("Permit", "kinesis:*", arn))).contains("Effect");
        assertInvalid(() -> put(arn, policy("Allow", "s3:GetObject", arn))).contains("s3:GetObject");
        assertInvalid(() -> put(arn, policy("Allow", "kinesis:*", arn + "2"))).contains("does not match");
        assertInvalid(() -> put(arn, policy("Allow", "kinesis:*", arn) + " ".repeat(20 << 10)))
                .contains("larger than");
        assertThat(get(arn)).isEqualTo("{}");
    }

    private static String policy(String effect, String action, String resource) {
        return """
                {"Version": "2012-10-17", "Statement": [
                  {"Effect": "%s", "Principal": {"AWS": "111111111111"}, "Action": "%s", "Resource": "%s"}]}
                """.formatted(effect, action, resource);
    }

    private void put(String resource, String policy) {
        kinesis.putResourcePolicy(request -> request.resourceARN(resource).policy(policy));
    }

    private String get(String resource) {
        return kinesis.getResourcePolicy(request -> request.resourceARN(resource))
                .policy();
    }
}
