package dev.millrace.acceptance.triggers;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Moto;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestFunction;
import dev.millrace.acceptance.harness.TestStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("integration")
class MotoTest {
    private static final String QUEUE = "arn:aws:sqs:us-east-1:000000000000:failures";
    private static final String TOPIC = "arn:aws:sns:us-east-1:000000000000:alerts";

    @Test
    void aQueueAndATopicNeedOnlyTheirAddresses(@TempDir Path data) throws IOException {
        Handler failing = Handler.answering(event -> TestFunction.thrown());
        try (Moto moto = new Moto();
                Server server = Launch.on(data.resolve("data"))
                        .with("--config", Files.writeString(data.resolve("millrace.yaml"), """
                                endpoints:
                                  "%1$s": %3$s/000000000000/failures
                                  "%2$s": %3$s
                                """.formatted(
                                        QUEUE, TOPIC, moto.address())))
                        .start()) {
            query(moto, server, "sqs", "Action=CreateQueue&QueueName=failures");
            query(moto, server, "sqs", "Action=CreateQueue&QueueName=subscriber");
            query(moto, server, "sns", "Action=CreateTopic&Name=alerts");
            query(
                    moto,
                    server,
                    "sns",
                    "Action=Subscribe&Protocol=sqs&TopicArn=" + TOPIC + "&Endpoint="
                            + QUEUE.replace("failures", "subscriber"));
            TestStream stream = TestStream.create(server.kinesis(), 1);
            String number = stream.put("poison").sequenceNumber();

            Map.of(QUEUE, "failures", TOPIC, "subscriber").forEach((destination, queue) -> {
                try (TestTrigger trigger = TestTrigger.create(
                        server,
                        stream.arn(),
                        failing,
                        "MaximumRetryAttempts: 0, " + TestTrigger.reportingTo(destination))) {
                    assertThat(trigger.flush()).isEmpty();
                }
                assertThat(query(
                                moto,
                                server,
                                "sqs",
                                "Action=ReceiveMessage&QueueUrl=" + moto.address() + "/000000000000/" + queue))
                        .contains("RetryAttemptsExhausted", number);
            });
        }
    }

    private static String query(Moto moto, Server server, String service, String form) {
        return moto.call(server.raw(), service, form, "Content-Type", "application/x-www-form-urlencoded");
    }
}
