package dev.millrace.acceptance.channels;

import static dev.millrace.acceptance.harness.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Cli;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestChannel;
import dev.millrace.acceptance.harness.TestStream;
import dev.millrace.acceptance.harness.Tools;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("embedded")
class DemoTest {
    @Tag("tools-optional")
    @Test
    void showsRowsAndDeadLettersAndServesTheTableToWhoeverHasTheUrl() {
        try (Program demo = new Program(Cli.commandOf("demo", "--port", "0"), Map.of())) {
            eventually()
                    .until(() ->
                            demo.output().contains("Ctrl-C") || !demo.handle().isAlive());
            String shown = demo.output();

            assertThat(demo.errors()).doesNotContain("Exception");
            assertThat(shown)
                    .contains(
                            "The table has 497 rows",
                            "order_id",
                            "DESERIALIZATION_ERROR",
                            "MISSING_REQUIRED_FIELD",
                            "$.order_id is not a number");
            if (Tools.ALLOWED) {
                URI catalog = URI.create(find("uri=\"(.*)/iceberg\"", shown));
                assertThat(TestChannel.engine("pyiceberg", catalog, "", "shop.orders"))
                        .hasSize(497);
            }
            Path table = Path.of(find("FROM '([^*]*)", shown));
            assertThat(table).isDirectory();
            demo.terminate();
            assertThat(table).doesNotExist();
        }
    }

    @Test
    void aServerWithoutATableLoadsNoneOfIceberg(@TempDir Path directory) throws IOException {
        Path loaded = directory.resolve("classes.log");
        try (Server server = Launch.on(directory.resolve("data"))
                .withJvmOption("-Xlog:class+load:file=" + loaded)
                .start()) {
            TestStream stream = TestStream.createOnDemand(server.kinesis());
            TestChannel channel = ChannelRequest.toObjects(stream).create(Lakehouse.local(server));
            stream.put("1");
            channel.flush();
            server.stop();
        }

        assertThat(Files.readAllLines(loaded))
                .anyMatch(line -> line.contains("ObjectSink"))
                .filteredOn(line -> line.matches(".* org\\.apache\\.(iceberg|parquet|hadoop|avro).*"))
                .isEmpty();
    }

    private static String find(String pattern, String text) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
    }
}
