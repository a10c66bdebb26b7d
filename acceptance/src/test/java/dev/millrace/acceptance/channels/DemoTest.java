package dev.millrace.acceptance.channels;

import static dev.millrace.acceptance.harness.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestChannel;
import dev.millrace.acceptance.harness.TestStream;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("embedded")
class DemoTest {
    @Test
    void showsRowsAndDeadLettersAndServesTheTableToWhoeverHasTheUrl() {
        try (Program demo = new Program(
                List.of(Program.ofJdk("java"), "-jar", Launch.JAR.toString(), "demo", "--port", "0"), Map.of())) {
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
            assertThat(TestChannel.engine(
                            "pyiceberg", URI.create(find("uri=\"(.*)/iceberg\"", shown)), "", "shop.orders"))
                    .hasSize(497);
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
            server.program().terminate().successfulOutput();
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
