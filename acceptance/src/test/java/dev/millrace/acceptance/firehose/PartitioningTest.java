package dev.millrace.acceptance.firehose;

import static dev.millrace.acceptance.harness.TestFirehose.processor;
import static dev.millrace.acceptance.harness.TestFirehose.processors;
import static dev.millrace.acceptance.harness.TestFirehose.query;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.EachObjectStore;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestFunction;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;

class PartitioningTest {
    static final String BY_KEY =
            "DynamicPartitioningConfiguration: {Enabled: true}, Prefix: '~/data/!{partitionKeyFromQuery:k}/', ";
    private static final String KEY = processors(query("{k: .k}"));

    private final Lakehouse house = Lakehouse.Kind.LOCAL_BUCKETS.get();

    @ParameterizedTest
    @EachObjectStore
    void keysOfJqAndOfTheFunctionMixAndEachPrefixGetsOneObject(Lakehouse.Kind kind) {
        TestFunction function = TestFunction.transforming(text -> TestFunction.ok(text.replace("raw", "ts"))
                + ", metadata: {partitionKeys: {size: '" + text.length() + "'}}");
        try (TestFirehose hose = TestFirehose.toS3(
                kind.get(),
                """
                DynamicPartitioningConfiguration: {Enabled: true},
                Prefix: '~/data/u=!{partitionKeyFromQuery:user}/!{partitionKeyFromQuery:day}/!{partitionKeyFromLambda:size}/!{firehose:random-string}/',"""
                        + processors(
                                query("{user: .user.id, day: (.ts | strftime(\"%Y-%m-%d\"))}"),
                                processor("AppendDelimiterToRecord"),
                                function.asProcessor(),
                                processor("RecordDeAggregation", "SubRecordType", "JSON")))) {
            hose.put(
                            "{\"user\":{\"id\":7},\"raw\":86400}\n{\"user\":{\"id\":\"é\"},\"raw\":0}",
                            "{\"user\":{\"id\":7},\"raw\":86401}")
                    .flush();

            assertThat(partitionsOf(hose))
                    .map(partition -> partition.replaceFirst("/[0-9a-f-]{11}$", ""))
                    .containsExactly("u=7/1970-01-02/29", "u=é/1970-01-01/27");
            assertThat(hose.bodies("data"))
                    .containsExactly(
                            "{\"user\":{\"id\":7},\"ts\":86400}\n{\"user\":{\"id\":7},\"ts\":86401}",
                            "{\"user\":{\"id\":\"é\"},\"ts\":0}");
        }
    }

    @Test
    void recordsAreSplitAtADelimiterUnlessTheyHaveTooManyParts() {
        try (TestFirehose hose = TestFirehose.toS3(
                house,
                BY_KEY
                        + processors(
                                query("{k}"),
                                processor(
                                        "RecordDeAggregation",
                                        "SubRecordType",
                                        "DELIMITED",
                                        "Delimiter",
                                        "IyMjIw==")))) {
            String tooMany = "{\"k\":3}####".repeat(501);

            hose.put("{\"k\":1}####bad########{\"k\":2}####", "{\"k\":1}####".repeat(500), tooMany)
                    .flush();

            assertThat(hose.bodies("data")).containsExactly("{\"k\":1}".repeat(501), "{\"k\":2}");
            assertThat(hose.errors("metadata-extraction-failed"))
                    .map(TestFirehose::rawText)
                    .containsExactly("bad", tooMany);
        }
    }

    @ParameterizedTest
    @EachObjectStore
    void aKeyStaysTextAndInItsPrefixOrFailsItsRecord(Lakehouse.Kind kind) {
        try (TestFirehose hose = TestFirehose.toS3(kind.get(), BY_KEY + KEY)) {
            hose.put("no JSON")
                    .putJson(
                            "{}",
                            "{k: ''}",
                            "{k: [1]}",
                            "{k: '..'}",
                            "{k: 'a/../../../b'}",
                            "{k: 'a\\u0000timestamp:y\\u0000'}",
                            "{k: '" + "x/".repeat(300) + "x'}")
                    .putJson("{k: '!{timestamp:yyyy}'}", "{k: 'a/b c'}", "{k: 2.50}", "{k: true}")
                    .flush();

            assertThat(partitionsOf(hose)).containsExactlyInAnyOrder("!{timestamp:yyyy}", "a/b c", "2.5", "true");
            assertThat(hose.errors("metadata-extraction-failed"))
                    .allMatch(error ->
                            error.get("errorCode").asText().equals("DynamicPartitioning.MetadataExtractionFailed"))
                    .map(error -> error.get("errorMessage").asText())
                    .zipSatisfy(
                            List.of(
                                    "Non JSON record provided",
                                    "must not be null or empty",
                                    "must not be null or empty",
                                    "arrays or objects",
                                    "'..'",
                                    "'..'",
                                    "control characters",
                                    "512 characters"),
                            (message, part) -> assertThat(message).contains(part));
        }
    }

    @Test
    void aProgramThatLoopsFailsOnlyItsRecord() {
        try (TestFirehose hose = TestFirehose.toS3(
                house, BY_KEY + processors(query("{k: (if .k == 0 then last(range(1e18)) else .k end)}")))) {
            hose.putJson("{k: 1}", "{k: 0}", "{k: 2}").flush();

            assertThat(partitionsOf(hose)).containsExactly("1", "2");
            assertThat(hose.errors(""))
                    .singleElement()
                    .satisfies(error ->
                            assertThat(error.get("errorMessage").asText()).contains("was stopped"));
        }
    }

    @Tag("store")
    @Test
    void beyondFiveHundredActivePartitionsRecordsFailUntilSomeAreDelivered() {
        Server server = Server.frozen();
        try (TestFirehose hose = TestFirehose.toS3(Lakehouse.local(server), BY_KEY + KEY)) {
            hose.putJson(
                    IntStream.range(0, 500).mapToObj(key -> "{k: " + key + "}").toArray(String[]::new));
            server.advanceClock(Duration.ofSeconds(100));
            hose.putJson("{k: 500}", "{k: 7}");
            server.advanceClock(Duration.ofSeconds(200));
            hose.putJson("{k: 501}").flush();

            assertThat(partitionsOf(hose)).hasSize(501).contains("501").doesNotContain("500");
            assertThat(hose.bodies("data/7/")).containsExactly("{\"k\":7}{\"k\":7}");
            assertThat(hose.failures("activePartitionExceeded"))
                    .containsExactly("{\"k\":500} DynamicPartitioning.ActivePartitionExceeded");
        }
    }

    @Test
    void eachPartitionFillsAndAgesByItself(@TempDir Path data) {
        try (Server server = Launch.on(data).withFrozenClock().start()) {
            TestFirehose hose = TestFirehose.toS3(
                    Lakehouse.local(server),
                    BY_KEY + KEY + ", BufferingHints: {SizeInMBs: 64, IntervalInSeconds: 100}");
            byte[] hot = ("{\"k\":\"hot\",\"x\":\"" + "x".repeat(999_982) + "\"}").getBytes(UTF_8);
            hose.putJson("{k: 'early'}");
            server.advanceClock(Duration.ofSeconds(30));

            IntStream.range(0, 17).forEach(batch -> hose.putBytes(Collections.nCopies(4, hot)));
            server.advanceClock(Duration.ofSeconds(10));
            assertThat(partitionsOf(hose)).containsExactly("hot");
            assertThat(hose.house().read(hose.keys("data").get(0))).hasSize(68_000_000);

            server.advanceClock(Duration.ofSeconds(20));
            hose.putJson("{k: 'late'}");
            server.advanceClock(Duration.ofSeconds(40));
            assertThat(partitionsOf(hose)).containsExactly("early", "hot");
            server.advanceClock(Duration.ofSeconds(60));
            assertThat(partitionsOf(hose)).containsExactly("early", "hot", "late");
        }
    }

    @Test
    void aPrefixThatRunsThroughAnObjectOfALocalBucketFailsOnlyItsRecords() {
        try (TestFirehose hose = TestFirehose.toS3(house, BY_KEY + KEY)) {
            String taken = hose.putJson("{k: 'a'}").flush().keys("data").get(0).replace(hose.name() + "/data/", "");

            hose.putJson("{k: '" + taken + "'}", "{k: 'b'}").flush();

            assertThat(partitionsOf(hose)).containsExactly("a", "b");
            assertThat(hose.failures("")).singleElement().asString().endsWith("DynamicPartitioning.DeliveryFailed");
        }
    }

    private static List<String> partitionsOf(TestFirehose hose) {
        return hose.keys("data/").stream()
                .map(key -> key.substring((hose.name() + "/data/").length(), key.lastIndexOf('/')))
                .toList();
    }
}
