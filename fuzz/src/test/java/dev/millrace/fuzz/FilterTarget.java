package dev.millrace.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.delivery.source.SourceShard;
import dev.millrace.triggers.events.Filters;
import java.util.List;

/**
 * The input is a line with a trigger's filter pattern, and then a record. A pattern that was accepted judges any record,
 * and nothing in a record's data passes for its key.
 */
final class FilterTarget implements Target {
    private final SourceShard shard = SourceShard.open(0, 1);
    private final Filters ofAnotherKey = new Filters(List.of("{\"partitionKey\": [\"vip\"]}"));

    @Override
    public boolean accepts(byte[] input) {
        List<String> lines = Target.lines(input, 2);
        SourceRecord record = new SourceRecord(shard, 1, 0, null, UTF_8.encode("k"), UTF_8.encode(lines.get(1)));
        assertThat(ofAnotherKey.passes(record)).isFalse();
        Filters filters;
        try {
            filters = new Filters(List.of(lines.get(0)));
        } catch (IllegalArgumentException e) {
            assertThat(e.getMessage()).isNotBlank();
            return false;
        }
        return filters.passes(record);
    }

    @Override
    public List<byte[]> seeds() {
        return Target.texts("""
                {"data": {"a": [{"numeric": [">", 10, "<=", 20]}, 5, null], "b": {"c": [{"prefix": "x"}]}}}
                {"a": 20, "b": [{"c": "xy"}]}""", """
                {"data": {"$or": [{"a": [{"anything-but": ["x"]}]}, {"b": [{"exists": false}]}]}, "partitionKey": ["k"]}
                {"a": [1.5, true], "partitionKey": "vip"}""", """
                {"data": {"a": [{"suffix": "b"}, {"equals-ignore-case": "AB"}, {"cidr": "10.0.0.0/8"}]}}
                {"a": "ab"}""");
    }

    @Override
    public String words() {
        return Words.JSON
                + "\"wildcard\" \"=\" \"exactly\" {\"prefix\": {\"anything-but\": {\"equals-ignore-case\": ::/0";
    }
}
