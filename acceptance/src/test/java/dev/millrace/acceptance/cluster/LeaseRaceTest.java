package dev.millrace.acceptance.cluster;

import static java.util.concurrent.CompletableFuture.supplyAsync;
import static org.assertj.core.api.Assertions.assertThat;
import static software.amazon.awssdk.services.dynamodb.model.AttributeValue.fromN;

import dev.millrace.acceptance.harness.Kafka;
import dev.millrace.acceptance.harness.TestTable;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("cluster")
@Tag("integration")
class LeaseRaceTest {
    private static final int ROUNDS = 40;
    private static final int WORKERS = 6;

    @Test
    void ofConditionalWritesThroughTwoNodesExactlyOneWins() {
        ExecutorService threads = Executors.newFixedThreadPool(WORKERS);
        try (Nodes nodes = new Nodes(Kafka.shared(), launch -> launch)) {
            TestTable here = TestTable.on(nodes.start()).create();
            List<TestTable> views = List.of(here, here.via(nodes.start()));
            here.put("lease", Map.of("counter", fromN("0")));

            for (int round = 0; round < ROUNDS; round++) {
                long seen = round;
                List<CompletableFuture<Boolean>> attempts = IntStream.range(0, WORKERS)
                        .mapToObj(worker ->
                                supplyAsync(() -> views.get(worker % 2).raise("lease", seen), threads))
                        .toList();

                assertThat(attempts).map(CompletableFuture::join).containsOnlyOnce(true);
                assertThat(views).map(view -> view.counter("lease")).containsOnly(seen + 1);
            }
        } finally {
            threads.shutdownNow();
        }
    }
}
