package dev.millrace.delivery.triggers.events;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.millrace.delivery.engine.SourceRecord;
import dev.millrace.streams.sharding.ShardMap;
import dev.millrace.streams.sharding.StreamShard;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FiltersTest {
    private static final StreamShard SHARD = ShardMap.even(1, 1, 0).open().get(0);

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {"a": ["x", "y"]} | {"a": "y"} | {"a": "Y"}
            {"a": ["x"], "b": [true]} | {"b": true, "a": "x"} | {"a": "x", "b": "true"}
            {"a": [null]} | {"a": null} | {}
            {"a": [""]} | {"a": ""} | {"a": null}
            {"a": [300]} | {"a": 300} | {"a": 300.0}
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
    void aRecordWithTooManyValuesInNamedFieldsPassesUnjudged() {
        Filters filters = new Filters(List.of("{\"data\": {\"a\": [1]}}"));
        String many = "[" + "1,".repeat(250_000) + "1]";

        assertThat(filters.passes(record("k", "{\"a\": 2, \"b\": " + many + "}")))
                .isFalse();
        assertThat(filters.passes(record("k", "{\"a\": " + many + "}"))).isTrue();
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

    private static SourceRecord record(String key, String data) {
        return new SourceRecord(SHARD, 1, 0, null, UTF_8.encode(key), UTF_8.encode(data));
    }
}
