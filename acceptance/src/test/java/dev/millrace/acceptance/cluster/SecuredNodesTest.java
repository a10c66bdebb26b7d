package dev.millrace.acceptance.cluster;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.harness.Refusals.assertDenied;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Cli;
import dev.millrace.acceptance.harness.Kafka;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import dev.millrace.acceptance.harness.Users;
import dev.millrace.acceptance.security.Marker;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("cluster")
@Tag("integration")
class SecuredNodesTest {
    @Test
    void aNewKeyAndANewPolicyHoldOnTheOtherNodeAtOnceAndNoKeyOfARecordReachesKafkaInClear(@TempDir Path shared)
            throws IOException {
        Path config = new Users().save();
        try (Nodes nodes = new Nodes(
                Kafka.shared(),
                launch -> launch.with("--config", config).with("--keyring", shared.resolve("keyring.json")))) {
            Server one = nodes.start();
            Server other = nodes.start();
            TestStream here = TestStream.create(one.kinesisWithoutRetries(), 1);
            TestStream there = here.via(other.kinesisWithoutRetries());
            TestStream guests = here.via(other.kinesisAs("nobody"));
            String arn = here.arn();
            Marker hotKey = Marker.of("key");
            there.put("clear");

            Cli.offline("keys", "--keyring", shared.resolve("keyring.json"), "create", "new")
                    .successfulOutput();
            here.encrypt("alias/new");
            assertThat(there.put("there", put -> put.partitionKey(hotKey.text()))
                            .encryptionTypeAsString())
                    .isEqualTo("KMS");
            here.put("here");
            one.kinesis()
                    .putResourcePolicy(request -> request.resourceARN(arn)
                            .policy(Users.sharing(
                                    arn, Users.arn(Server.ACCOUNT, "user/nobody"), "kinesis:ListShards")));

            assertThat(guests.shards()).hasSize(1);
            assertThat(List.of(here.readTexts(), there.readTexts())).containsOnly(List.of("clear", "there", "here"));
            one.kinesis().deleteResourcePolicy(request -> request.resourceARN(arn));
            assertDenied(guests::shards);

            // Only the other node has counted that key, so it travels in an answer.
            eventually()
                    .until(() -> one.raw()
                            .get("/_millrace/console/stream?region=us-east-1&stream=" + here.name())
                            .text()
                            .contains(hotKey.text()));
            assertThat(hotKey.filesAtBroker()).isEmpty();
        }
    }
}
