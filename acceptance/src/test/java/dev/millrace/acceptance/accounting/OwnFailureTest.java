package dev.millrace.acceptance.accounting;

import static dev.millrace.acceptance.harness.ChannelRequest.event;
import static dev.millrace.acceptance.harness.TestFirehose.processors;
import static dev.millrace.acceptance.harness.TestFirehose.query;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Metrics;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.StubServer;
import dev.millrace.acceptance.harness.TestChannel;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestFunction;
import dev.millrace.acceptance.harness.TestStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OwnFailureTest {
    @TempDir
    private Path directory;

    @Test
    void aLogThatCannotBeReadForDaysCostsNoDeliveryARecordAndLeavesItsStackTrace() throws IOException {
        Path fault = directory.resolve("fault");
        try (Server server =
                Launch.on(directory.resolve("data")).withReadFaults(fault).start()) {
            Lakehouse house = Lakehouse.local(server);
            TestStream stream = TestStream.createOnDemand(server.kinesis());
            TestChannel channel = ChannelRequest.toObjects(stream).create(house);
            TestFirehose plain = TestFirehose.toS3(house, stream, "");
            TestFirehose staged = TestFirehose.toS3(
                    house,
                    "DynamicPartitioningConfiguration: {Enabled: true}, BufferingHints: {SizeInMBs: 64, IntervalInSeconds: 900},"
                            + " Prefix: '~/data/!{partitionKeyFromQuery:id}/', " + processors(query("{id: .id}")));
            TestFunction function = TestFunction.replying(call -> StubServer.Reply.of(200, "null"));
            server.lambda()
                    .createEventSourceMapping(request -> request.eventSourceArn(stream.arn())
                            .functionName(function.name())
                            .startingPosition("TRIM_HORIZON"));
            staged.put(event(1));
            server.advanceClock(Duration.ofMinutes(1));

            Files.writeString(fault, "storage");
            stream.put(event(1));
            for (int day = 0; day < 3; day++) {
                assertThat(server.flush()).hasSize(4);
                server.advanceClock(Duration.ofDays(1));
            }
            Files.delete(fault);

            assertThat(server.flush()).isEmpty();
            assertThat(List.of(channel.lines(), plain.lines("data"), staged.lines("data")))
                    .containsOnly(List.of(event(1)));
            assertThat(function.calls()).hasSize(1);
            assertThat(Metrics.of(server).get("expired_records_total")).isZero();
            assertThat(server.log())
                    .containsPattern(
                            "ERROR.*" + channel.arn() + " failed inside Millrace.*\\n.*StoreException.*\\n\\s+at ");
        }
    }
}
