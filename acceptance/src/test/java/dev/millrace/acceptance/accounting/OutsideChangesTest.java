package dev.millrace.acceptance.accounting;

import static dev.millrace.acceptance.harness.ChannelRequest.event;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.destinations.DataBackup;
import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TcpProxy;
import dev.millrace.acceptance.harness.TestChannel;
import dev.millrace.acceptance.harness.TestStream;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.services.kinesis.model.ChannelStatus;

class OutsideChangesTest {
    private static final String RESTORE_WARNING = "records that it still held may arrive twice";

    @TempDir
    private Path data;

    @Test
    void recordsThatArePutWhileAChannelWaitsForS3ArriveAfterARestart() throws IOException {
        Server remote = Server.shared();
        remote.s3().createBucket(request -> request.bucket(Lakehouse.BUCKET));
        try (TcpProxy proxy = new TcpProxy(remote.port())) {
            Launch launch = Launch.on(data).with("--s3-endpoint", "http://127.0.0.1:" + proxy.port());
            TestChannel channel;
            proxy.set(TcpProxy.Mode.CLOSED);
            try (Server server = launch.start()) {
                TestStream stream = TestStream.createOnDemand(server.kinesis());
                stream.put(event(1));
                channel = ChannelRequest.toObjects(stream).submit(new Lakehouse(server, remote.s3()));
                stream.put(event(2));
                assertThat(channel.tryFlush()).isPresent();
                assertThat(channel.status()).isEqualTo(ChannelStatus.CREATING);
            }
            proxy.set(TcpProxy.Mode.OPEN);

            try (Server server = launch.start()) {
                assertThat(server.flush()).isEmpty();
                assertThat(channel.lines()).containsExactly(event(2));
            }
        }
    }

    @Test
    @Tag("embedded")
    void theFirstStartOnARestoredDirectoryWarnsOfDuplicates() {
        Launch launch = Launch.on(data.resolve("data")).inOwnProcess();
        try (Server first = launch.start();
                Server restored = DataBackup.of(first).restore(launch)) {
            assertThat(first.log()).doesNotContain(RESTORE_WARNING);
            assertThat(restored.log()).contains(RESTORE_WARNING);
        }
        try (Server next = launch.start()) {
            assertThat(next.log()).doesNotContain(RESTORE_WARNING);
        }
    }
}
