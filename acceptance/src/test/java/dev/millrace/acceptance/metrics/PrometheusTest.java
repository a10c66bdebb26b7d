package dev.millrace.acceptance.metrics;

import static dev.millrace.acceptance.harness.TestStream.shardId;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Metrics;
import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.Subscriber;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestFunction;
import dev.millrace.acceptance.harness.TestStream;
import dev.millrace.acceptance.harness.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;

/** Prometheus's own tool judges the route and the alert rules, and the rules and the docs are held against a scrape that has every metric. */
class PrometheusTest {
    private static final Path RULES = Repository.ROOT.resolve("deploy/prometheus/alerts.yaml");

    @Tag("integration")
    @Test
    void theRulesAreValidAndEachFiresOnItsConditionAlone() throws IOException {
        Path cases = Repository.ROOT.resolve("acceptance/src/test/resources/alerts-test.yaml");

        assertThat(Program.run(promtool(), "check", "rules", RULES.toString()).successfulOutput())
                .contains("SUCCESS");
        assertThat(Program.run(promtool(), "test", "rules", cases.toString()).successfulOutput())
                .contains("SUCCESS");
        assertThat(namesIn(Files.readString(cases), "Millrace\\w+"))
                .isEqualTo(namesIn(Files.readString(RULES), "Millrace\\w+"));
    }

    @Tag("embedded")
    @Tag("integration")
    @Test
    void everyMetricIsWellFormed(@TempDir Path directory) throws IOException {
        Path scrape = Files.writeString(
                directory.resolve("scrape"), scrapeWithEverything().text());

        Program.Outcome lint = Program.run("sh", "-c", "\"$0\" check metrics < \"$1\"", promtool(), scrape.toString());

        assertThat(lint.successfulOutput() + lint.errors()).isEmpty();
    }

    @Tag("embedded")
    @Test
    void everyMetricIsDocumentedAndTheRulesUseNoOther() throws IOException {
        Metrics metrics = scrapeWithEverything();

        Set<String> served = namesIn(metrics.text(), "(?<=# TYPE millrace_)\\w+");
        assertThat(namesIn(
                        Files.readString(Repository.ROOT.resolve("docs/metrics.md")),
                        "(?<=`)[a-z]+_[a-z_]+(?=`)|(?<=`)serving(?=`)"))
                .containsAll(served)
                .filteredOn(name -> name.matches("(stream|shard|consumer|delivery|firehose)_.*"))
                .isSubsetOf(served);
        assertThat(namesIn(Files.readString(RULES), "(?<=millrace_)\\w+"))
                .isNotEmpty()
                .allSatisfy(name -> assertThat(metrics.all(name)).as(name).isNotEmpty());
        assertThat(metrics.each("fsync_seconds_count", "fsync_seconds_sum", "disk_free_bytes", "serving"))
                .allMatch(value -> value > 0);
    }

    private static Metrics scrapeWithEverything() {
        Server server = Server.frozen();
        TestStream stream = TestStream.create(server.kinesis(), 1);
        stream.kinesis()
                .enableEnhancedMonitoring(
                        request -> request.streamName(stream.name()).shardLevelMetricsWithStrings("ALL"));
        stream.put("x");
        stream.readAll();
        TestFunction function = TestFunction.transforming(text -> "result: 'ProcessingFailed'");
        try (TestFirehose hose =
                        TestFirehose.toS3(Lakehouse.local(server), TestFirehose.processors(function.asProcessor()));
                Subscriber subscriber = new Subscriber(
                        server.subscribing(),
                        stream.register("reader"),
                        shardId(0),
                        Subscriber.at(ShardIteratorType.TRIM_HORIZON))) {
            hose.put("x").flush();
            subscriber.records(1);
            return Metrics.of(server);
        }
    }

    private static Set<String> namesIn(String text, String pattern) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(MatchResult::group)
                .collect(toSet());
    }

    private static String promtool() {
        return Tools.require("promtool", "bin/promtool").toString();
    }
}
