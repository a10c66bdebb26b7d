package dev.millrace.acceptance.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Kafka;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestFirehose;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A cluster of one node may deliver to local buckets. No other node may then take its deliveries elsewhere. */
@Tag("cluster")
@Tag("integration")
class LocalBucketsTest {
    @Test
    void aNodeThatLacksTheBucketsOfTheDeliveriesIsRefusedUntilTheOperatorMovesThem() throws IOException {
        try (Nodes nodes = new Nodes(Kafka.shared(), launch -> launch)) {
            Server first = nodes.start();
            TestFirehose hose =
                    TestFirehose.toS3(Lakehouse.local(first), "").put("a").flush();
            Launch second = nodes.launch();

            String refusal = second.refusal().errors();

            assertThat(refusal).contains("local buckets of another data directory", "--s3-endpoint");
            assertThat(hose.put("b").flush().bodies("data")).containsExactlyInAnyOrder("a", "b");

            hose.put("c");
            first.stop();
            Matcher remedy = Pattern.compile("write (\\S+) into (\\S+)").matcher(refusal);
            assertThat(remedy.find()).isTrue();
            Files.writeString(Path.of(remedy.group(2)), remedy.group(1) + "\n");
            try (Server heir = second.start()) {
                assertThat(hose.via(Lakehouse.local(heir)).flush().bodies("data"))
                        .containsExactly("c");
            }
        }
    }
}
