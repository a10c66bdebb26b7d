package dev.millrace.acceptance.commands;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Cli;
import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestStream;
import dev.millrace.acceptance.harness.Users;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StatusTest {
    @Test
    void itShowsStreamsAndDeliveriesAndItsExitCodeSaysWhetherOneFails(@TempDir Path data) {
        try (Server server = new Users().launch(data).start()) {
            Cli cli = Cli.of(server);
            TestStream orders = new TestStream(server.kinesis(), "orders").create(request -> request.shardCount(3));
            orders.register("reader");
            TestStream source = TestStream.create(server.kinesis(), 1);
            TestFirehose hose = TestFirehose.toS3(Lakehouse.local(server), source, "");

            assertThat(cli.run("status").successfulOutput())
                    .contains("is up, with 2 streams in us-east-1")
                    .containsPattern("orders +ACTIVE +PROVISIONED +3 +24 h +1\n")
                    .containsPattern(hose.name() + " +firehose +ACTIVE +" + source.name() + " +0 s\n");

            source.delete();
            Program.Outcome failing = cli.run("status", "--json");
            assertThat(failing.status()).isEqualTo(3);
            assertThat(Json.json(failing.output()).at("/deliveries/0/error").asText())
                    .contains("was deleted");
            assertThat(Json.json(cli.run("status", "orders", "--json").successfulOutput())
                            .get("deliveries"))
                    .isEmpty();
        }
    }
}
