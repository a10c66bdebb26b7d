package dev.millrace.acceptance.cluster;

import static dev.millrace.acceptance.harness.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.acceptance.harness.Kafka;
import dev.millrace.acceptance.harness.RawClient;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.kinesis.model.KinesisException;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;

@Tag("cluster")
@Tag("integration")
class KafkaOutageTest {
    @Test
    void callsFailWithAnErrorThatSdksRetryHealthSaysWhyAndTheNodeRecovers() {
        try (Kafka kafka = new Kafka(1);
                Nodes nodes = new Nodes(kafka, launch -> launch)) {
            Server node = nodes.start();
            TestStream stream = TestStream.create(node.kinesisWithoutRetries(), 1);
            stream.put("before");
            String iterator = stream.iterator(ShardIteratorType.TRIM_HORIZON);

            kafka.broker(0).close();

            // The SDK would give up after 10 s, with an exception of another type.
            assertThat(List.<ThrowingCallable>of(
                            () -> stream.put("during"), () -> stream.page(iterator), stream::summary))
                    .allSatisfy(call -> assertThatThrownBy(call)
                            .hasMessageContaining("Kafka")
                            .isInstanceOfSatisfying(
                                    KinesisException.class,
                                    error -> assertThat(error.statusCode()).isEqualTo(500)));
            RawClient.Reply health = node.raw().get("/_millrace/health");
            assertThat(health.status()).isEqualTo(503);
            assertThat(health.document().get("message").asText()).startsWith("Kafka is unreachable");

            kafka.start(0);

            eventually().until(() -> node.raw().get("/_millrace/health").status() == 200);
            eventually().ignoreExceptionsInstanceOf(KinesisException.class).untilAsserted(() -> stream.put("after"));
            assertThat(TestStream.texts(stream.readFrom(iterator)))
                    .startsWith("before")
                    .endsWith("after");
        }
    }
}
