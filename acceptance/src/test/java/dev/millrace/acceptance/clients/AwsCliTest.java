package dev.millrace.acceptance.clients;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import dev.millrace.acceptance.harness.Tools;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("integration")
class AwsCliTest {
    private final Server server = Server.shared();

    @ParameterizedTest
    @ValueSource(strings = {"http", "https"})
    void roundTrips(String scheme) {
        String stream = " --stream-name " + TestStream.newName();

        query(scheme, "create-stream --shard-count 1" + stream);
        String number = query(scheme, "put-record --partition-key key --data aGVsbG8= --query SequenceNumber" + stream);
        String iterator = query(
                scheme,
                "get-shard-iterator --shard-id shardId-000000000000 --shard-iterator-type TRIM_HORIZON" + stream);
        String records =
                query(scheme, "get-records --query Records[].[SequenceNumber,Data] --shard-iterator " + iterator);

        assertThat(records).isEqualTo(number + "\taGVsbG8=");
    }

    @Test
    void pagesThroughShards() {
        TestStream stream = TestStream.create(server.kinesis(), 3);

        String ids = query("http", "list-shards --page-size 1 --query Shards[].ShardId --stream-name " + stream.name());

        assertThat(ids.lines()).containsExactly(TestStream.shardId(0), TestStream.shardId(1), TestStream.shardId(2));
    }

    @Test
    void showsErrors() {
        Program.Outcome outcome = kinesis("http", "describe-stream-summary --stream-name absent");

        assertThat(outcome.status()).isEqualTo(254);
        assertThat(outcome.errors())
                .contains("ResourceNotFoundException", "Stream absent under account 000000000000 not found.");
    }

    private String query(String scheme, String arguments) {
        return kinesis(scheme, arguments).successfulOutput().strip();
    }

    private Program.Outcome kinesis(String scheme, String arguments) {
        List<String> command = new ArrayList<>();
        command.add(Tools.require("awscli", "bin/aws").toString());
        command.addAll(List.of("--endpoint-url", scheme + "://127.0.0.1:" + server.port()));
        command.addAll(List.of("--ca-bundle", server.selfSignedCertificate().toString()));
        command.addAll(List.of("--output", "text", "kinesis"));
        command.addAll(List.of(arguments.split(" ")));
        return new Program(command, Map.of()).awaitExit();
    }
}
