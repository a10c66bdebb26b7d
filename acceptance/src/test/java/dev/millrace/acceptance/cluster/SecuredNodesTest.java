package dev.millrace.acceptance.cluster;

import static dev.millrace.acceptance.harness.Refusals.assertDenied;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Cli;
import dev.millrace.acceptance.harness.Kafka;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import dev.millrace.acceptance.harness.Users;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("cluster")
class SecuredNodesTest {
    @Test
    void aNewKeyAndANewPolicyHoldOnTheOtherNodeAtOnce(@TempDir Path shared) {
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
            there.put("clear");

            Cli.offline("keys", "--keyring", shared.resolve("keyring.json"), "create", "new")
                    .successfulOutput();
            here.encrypt("alias/new");
            assertThat(there.put("there").encryptionTypeAsString()).isEqualTo("KMS");
            here.put("here");
            one.kinesis()
                    .putResourcePolicy(request -> request.resourceARN(arn)
                            .policy(Users.sharing(
                                    arn, Users.arn(Server.ACCOUNT, "user/nobody"), "kinesis:ListShards")));

            assertThat(guests.shards()).hasSize(1);
            assertThat(List.of(here.readTexts(), there.readTexts())).containsOnly(List.of("clear", "there", "here"));
            one.kinesis().deleteResourcePolicy(request -> request.resourceARN(arn));
            assertDenied(guests::shards);
        }
    }
}
