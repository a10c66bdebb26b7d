package dev.millrace.triggers.events;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.delivery.source.SourceShard;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import software.amazon.event.ruler.Machine;

class FiltersTest {
    private static final SourceShard SHARD = SourceShard.open(0, 1);

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {"a": ["x", "y"]} | {"a": "y"} | {"a": "Y"}
            {"a": ["x"], "b": [true]} | {"b": true, "a": "x"} | {"a": "x", "b": "true"}
            {"a": [null]} | {"a": null} | {}
            {"a": [""]} | {"a": ""} | {"a": null}
            {"a": [25]} | {"a": 25.0} | {"a": "25"}
            {"a": [25.0]} | {"a": 25} | {"a": 25.5}
            {"a": [25, {"numeric": [">", 30]}]} | {"a": 2.5e1} | {"a": 26}
            {"a": [9007199254740993, 1]} | {"a": 9007199254740993} | {"a": 9007199254740992}
            {"a": [{"anything-but": [25]}]} | {"a": 26} | {"a": 25.0}
            {"a": {"b": [1], "c": [{"exists": false}]}} | {"a": [{"b": 1}, {"c": 2}]} | {"a": [{"b": 1, "c": 2}, {}]}
            {"a": {"b": [{"exists": false}], "c": [1]}} | {"a": [{"b": 2}, {"c": 1}]} | {"a": [{"b": 2, "c": 1}, {}]}
            {"a": {"c": [{"exists": false}]}} | {"a": [{"b": 1}]} | {"a": [{"b": 1}, {"c": 2}]}
            {"a": [1, {"exists": false}], "b": [1]} | {"b": 1} | {"a": [2], "b": 1}
            {"a": {"b": [1], "c": [2]}} | {"a.b": 1, "a": {"c": 2}} | {"a": [[{"b": 1}, {"c": 2}]]}
            {"a": [{"numeric": ["=", 300]}, "x"]} | {"a": 300.0} | {"a": "300"}
            {"a": [{"numeric": [">", 10, "<=", 20]}]} | {"a": 20} | {"a": 10}
            {"a": [{"prefix": "ab"}]} | {"a": "abc"} | {"a": "cab"}
            {"a": [{"suffix": "ab"}]} | {"a": "cab"} | {"a": "abc"}
            {"a": [{"equals-ignore-case": "ab"}]} | {"a": "aB"} | {"a": "abc"}
            {"a": [{"anything-but": ["x"]}]} | {"a": "y"} | {"a": "x"}
            {"a": [{"exists": true}]} | {"a": 0} | {"a": {"b": 0}}
            {"a": [{"exists": false}]} | {"b": 0} | not JSON
            {"$or": [{"a": [1]}, {"b": [2]}]} | {"b": 2} | {"b": 1}
            {"a": {"b": [1], "c": [2]}} | {"a": [{"b": 1, "c": 2}]} | {"a": [{"b": 1}, {"c": 2}]}
            {"a": [1]} | {"a": [0, 1]} | {"a": 1} {"a": 1}
            """)
    void aPatternTellsRecordsApart(String ofData, String passed, String refused) {
        Filters filters = new Filters(List.of("{\"data\": " + ofData + "}"));

        assertThat(filters.passes(record("k", passed))).isTrue();
        assertThat(filters.passes(record("k", refused))).isFalse();
        assertThat(filters.passes(record("k", deep(passed)))).isTrue();
        assertThat(filters.passes(record("k", deep(refused)))).isFalse();
    }

    @Test
    void aRecordCannotGiveItselfAnotherKeyNorAKeyOtherData() {
        Filters filters = new Filters(List.of("{\"partitionKey\": [\"vip\"]}", "{\"data\": {\"a\": [1]}}"));

        assertThat(filters.passes(record("vip", "not JSON"))).isTrue();
        assertThat(filters.passes(record("k", "1, \"partitionKey\": \"vip\""))).isFalse();
        assertThat(filters.passes(record("k\", \"data\": {\"a\": 1}, \"b\": \"", "0")))
                .isFalse();
    }

    @Test
    void oddRecordsAreJudgedWithoutFailing() {
        Filters filters = new Filters(List.of("{\"data\": {\"a\": [{\"numeric\": [\">\", 0]}]}}"));

        assertThat(List.of(
                        "",
                        "{\"a\": " + "[".repeat(5000),
                        "{\"a\": -1e999}",
                        "{\"a\": \"\\x\"}",
                        "{\"a\": \"\\ud800\"}"))
                .noneMatch(data -> filters.passes(record("k", data)));
        assertThat(filters.passes(record("k", "{\"a\": [" + "0,".repeat(100_000) + "1]}")))
                .isTrue();
    }

    @Test
    void aPatternOfManyAlternativesIsMatchedWithoutExpandingThem() {
        String pattern = IntStream.range(0, 60)
                .mapToObj(field -> "\"f" + field + "\": [1, \"a\", {\"prefix\": \"b\"}, {\"exists\": true}]")
                .collect(joining(",", "{\"data\": {", "}}"));
        String data = IntStream.range(0, 60)
                .mapToObj(field -> "\"f" + field + "\": [1, \"a\", \"b\"]")
                .collect(joining(",", "{", "}"));

        assertThat(new Filters(List.of(pattern)).passes(record("k", data))).isTrue();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {"data": {"a": "x"}} | must be an object or an array
            {"data": {"a": []}} | Empty arrays
            {"data": {"a": [1]}} {} | Trailing token
            {"data": {"a": [1], "a": [2]}} | Duplicate field
            {"data": {"a": [{"wildcard": "*x"}]}} | wildcard is not supported
            {"kinesis": {"data": ["x"]}} | not kinesis.data
            """)
    void aBadPatternIsRefusedWithItsFault(String pattern, String fault) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Filters.check(List.of(pattern)))
                .withMessageContaining(fault);
    }

    @Test
    @Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void longArraysSideBySideAreJudgedWithoutTryingEveryCombination() {
        Filters filters = new Filters(
                List.of("{\"data\": {\"a\": [1], \"b\": [1], \"c\": [1], \"d\": [2], \"e\": [{\"exists\": false}]}}"));
        String arrays = "{\"a\": %1$s, \"b\": %1$s, \"c\": %1$s, ".formatted("[" + "1,".repeat(10_000) + "1]");

        assertThat(filters.passes(record("k", arrays + "\"d\": 2}"))).isTrue();
        assertThat(filters.passes(record("k", arrays + "\"d\": 1}"))).isFalse();
        assertThat(filters.passes(record("k", arrays + "\"d\": 2, \"e\": 0}"))).isFalse();
    }

    @Test
    @Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void operatorsThatOverlapAreJudgedWithoutTryingEveryCombination() {
        Filters filters = new Filters(List.of(IntStream.range(0, 60)
                .mapToObj(field -> "\"f" + field + "\": [1, {\"exists\": true}]")
                .collect(joining(", ", "{\"data\": {", ", \"z\": [1]}}"))));
        String ones = IntStream.range(0, 60)
                .mapToObj(field -> "\"f" + field + "\": 1, ")
                .collect(joining());

        assertThat(filters.passes(record("k", "{" + ones + "\"z\": 1}"))).isTrue();
        assertThat(filters.passes(record("k", "{" + ones + "\"z\": 2}"))).isFalse();
    }

    @Test
    void aVeryWideRecordIsJudged() {
        Filters filters = new Filters(List.of("{\"data\": {\"a\": [1]}}"));
        String many = "{\"a\": [" + "0,".repeat(250_000);

        assertThat(filters.passes(record("k", many + "1]}"))).isTrue();
        assertThat(filters.passes(record("k", many + "2]}"))).isFalse();
    }

    @Test
    void theFieldsOfAVeryWideRecordMustStillMatchInOneElement() {
        Filters filters =
                new Filters(List.of("{\"partitionKey\": [\"k\"], \"data\": {\"a\": {\"b\": [1], \"c\": [2]}}}"));
        String many = "{\"a\": [" + "{\"b\": 1}, {\"c\": 2}, ".repeat(70_000);

        assertThat(filters.passes(record("k", many + "{\"b\": 1, \"c\": 2}]}"))).isTrue();
        assertThat(filters.passes(record("other", many + "{\"b\": 1, \"c\": 2}]}")))
                .isFalse();
        assertThat(filters.passes(record("k", many + "{}]}"))).isFalse();
    }

    @Test
    void tooManyCombinationsAreRefusedBeforeTheyAreMade() {
        String pattern = IntStream.range(0, 80)
                .mapToObj(field -> "\"f" + field + "\": {\"$or\": [{\"a\": [1]}, {\"b\": [1]}]}")
                .collect(joining(",", "{\"data\": {", "}}"));

        assertThatIllegalArgumentException()
                .isThrownBy(() -> Filters.check(List.of(pattern)))
                .withMessageContaining("1000 combinations");
    }

    /** In an array, Event Ruler's answer for an absent field depends on how the fields' names sort. Ours does not. */
    @Test
    void randomPatternsAgreeWithEventRulerOnWholeEvents() throws Exception {
        Random random = new Random(1);
        for (int round = 0; round < 700; round++) {
            String pattern = "{\"data\": " + randomPattern(random, 2) + "}";
            Filters filters = new Filters(List.of(pattern));
            Machine ruler = Machine.builder().withStructuredMatching(true).build();
            ruler.addRule("rule", pattern);
            for (int records = 0; records < 30; records++) {
                String data = randomArray(random, 5);
                boolean expected =
                        !ruler.rulesForJSONEvent("{\"data\": " + data + "}").isEmpty();
                if (expected || !pattern.contains("false")) {
                    assertThat(filters.passes(record("k", data)))
                            .as("%s on %s", pattern, data)
                            .isEqualTo(expected);
                }
            }
        }
    }

    private static String randomPattern(Random random, int depth) {
        List<String> leaves = List.of(
                "[1]",
                "[2, \"x\"]",
                "[null]",
                "[{\"exists\": true}]",
                "[{\"exists\": false}]",
                "[1, {\"exists\": false}]",
                "[{\"anything-but\": [1]}]",
                "[{\"numeric\": [\">\", 1]}]",
                "[{\"prefix\": \"x\"}]");
        return objectOf(
                random,
                () -> depth > 0 && random.nextInt(3) == 0
                        ? randomPattern(random, depth - 1)
                        : leaves.get(random.nextInt(leaves.size())));
    }

    private static String randomObject(Random random, int depth) {
        return objectOf(random, () -> randomValue(random, depth - 1));
    }

    private static String randomValue(Random random, int depth) {
        return switch (depth <= 0 ? 0 : random.nextInt(3)) {
            case 0 -> List.of("1", "1.0", "2", "\"x\"", "null", "{}").get(random.nextInt(6));
            case 1 -> randomObject(random, depth);
            default -> randomArray(random, depth);
        };
    }

    private static String randomArray(Random random, int depth) {
        return Stream.generate(
                        () -> random.nextBoolean() ? randomObject(random, depth - 1) : randomValue(random, depth - 1))
                .limit(random.nextInt(4))
                .collect(joining(",", "[", "]"));
    }

    private static String objectOf(Random random, Supplier<String> values) {
        return List.of(List.of("a"), List.of("b"), List.of("a", "b")).get(random.nextInt(3)).stream()
                .map(name -> "\"" + name + "\":" + values.get())
                .collect(joining(",", "{", "}"));
    }

    /** Adds a member that no pattern names, and that is nested deeply. */
    private static String deep(String data) {
        String member = "{\"deep\": " + "[".repeat(999) + "]".repeat(999);
        return data.equals("{}") ? member + "}" : data.replaceFirst("^\\{", member + ", ");
    }

    private static SourceRecord record(String key, String data) {
        return new SourceRecord(SHARD, 1, 0, null, UTF_8.encode(key), UTF_8.encode(data));
    }
}
