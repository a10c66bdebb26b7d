package dev.millrace.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.base.BadRecordException;
import dev.millrace.firehose.columnar.HiveType;
import dev.millrace.firehose.columnar.RowReader;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import software.amazon.awssdk.services.firehose.model.Deserializer;

/**
 * The input is a line with the Hive type of the column {@code c}, and then a record, which both of Firehose's
 * deserializers read. Each value of a row fits its column.
 */
final class HiveRowTarget implements Target {
    private static final List<Deserializer> DESERIALIZERS = List.of(
            Deserializer.builder()
                    .openXJsonSerDe(serde -> serde.convertDotsInJsonKeysToUnderscores(true))
                    .build(),
            Deserializer.builder()
                    .hiveJsonSerDe(serde -> serde.timestampFormats("millis", "yyyy-MM-dd'T'HH"))
                    .build());

    @Override
    public boolean accepts(byte[] input) {
        List<String> lines = Target.lines(input, 2);
        return DESERIALIZERS.stream()
                        .filter(deserializer -> reads(lines.get(0), deserializer, lines.get(1)))
                        .count()
                > 0;
    }

    private static boolean reads(String type, Deserializer deserializer, String record) {
        HiveType table;
        RowReader reader;
        try {
            table = HiveType.ofTable(Map.of("c", type));
            reader = new RowReader(table, deserializer);
        } catch (IllegalArgumentException e) {
            assertThat(e.getMessage()).isNotBlank();
            return false;
        }
        try {
            reader.read(UTF_8.encode(record)).forEach(row -> assertFits(row, table));
            return true;
        } catch (BadRecordException refused) {
            return false;
        }
    }

    private static void assertFits(Object value, HiveType type) {
        if (value == null) {
            return;
        }
        List<HiveType> children = type.children();
        switch (type.kind()) {
            case STRUCT ->
                IntStream.range(0, children.size()).forEach(at -> assertFits(((Object[]) value)[at], children.get(at)));
            case ARRAY -> ((List<?>) value).forEach(element -> assertFits(element, children.get(0)));
            case MAP ->
                ((Map<?, ?>) value).forEach((key, member) -> {
                    assertFits(requireNonNull(key), children.get(0));
                    assertFits(member, children.get(1));
                });
            case DECIMAL ->
                assertThat((BigDecimal) value)
                        .hasScaleOf(type.scale())
                        .matches(number -> number.precision() <= type.size());
            case CHAR, VARCHAR ->
                assertThat(((String) value).codePoints().count()).isLessThanOrEqualTo(type.size());
            case TINYINT -> assertThat((Long) value).isBetween(-128L, 127L);
            case TIMESTAMP ->
                assertThat(((Instant) value).atZone(ZoneOffset.UTC).getYear()).isBetween(1, 9999);
            case DATE ->
                assertThat(LocalDate.ofEpochDay((Long) value).getYear()).isBetween(1, 9999);
            default ->
                assertThat(value).isInstanceOfAny(Boolean.class, Long.class, Double.class, String.class, byte[].class);
        }
    }

    @Override
    public List<byte[]> seeds() {
        return Target.texts("""
                struct<a:tinyint, `b c`:decimal(5,2), d:float, e:boolean, f:varchar(2), g:binary, h:string>
                {"c": {"a": "1", "b c": 1.005, "d": 1e3, "e": true, "f": "abc", "g": "YQ==", "h": {"K.": [1]}}}""", """
                array<timestamp>
                {"c": [1700000000.5, 1700000000500, "2030-01-01 00:00:00.5", "2030-01-01T00:00:00Z"]} {"c": null}""", """
                map<date, array<char(3)>>
                {"c": {"2030-1-1": ["a "], "19000": "b"}}""");
    }

    @Override
    public String words() {
        return Words.JSON + "struct< array< bigint smallint double integer numeric `` 23:59:60Z Infinity NaN";
    }
}
