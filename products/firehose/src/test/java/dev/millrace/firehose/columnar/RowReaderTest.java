package dev.millrace.firehose.columnar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.base.BadRecordException;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.services.firehose.model.Deserializer;

class RowReaderTest {
    private static final Deserializer OPEN_X =
            Deserializer.builder().openXJsonSerDe(options -> {}).build();
    private static final Deserializer HIVE =
            Deserializer.builder().hiveJsonSerDe(options -> {}).build();

    /** A dash is a record that fails. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            int                   | "7"                          | 7                           | -
            int                   | 7.0                          | 7                           | 7
            int                   | 7.5                          | -                           | -
            int                   | 2147483648                   | -                           | -
            bigint                | 1e999999999                  | -                           | -
            tinyint               | true                         | -                           | -
            float                 | 1e39                         | -                           | -
            double                | " 1.5"                       | 1.5                         | -
            decimal(4,2)          | 99.994                       | 99.99                       | 99.99
            decimal(4,2)          | 99.995                       | -                           | -
            decimal(4,2)          | 1e-999999999                 | 0.00                        | 0.00
            decimal               | 1e999999999                  | -                           | -
            boolean               | "TRUE"                       | true                        | true
            boolean               | 1                            | -                           | -
            string                | 1.50                         | 1.50                        | 1.50
            string                | {"K": [1.50, {"L": null}]}   | {"k":[1.50,{"l":null}]}     | -
            binary                | "not base64!"                | -                           | -
            date                  | "2026-3-1"                   | 20513                       | 20513
            date                  | "2026-02-30"                 | -                           | -
            timestamp             | "2026-03-01T10:20:30.5Z"     | 2026-03-01T10:20:30.500Z    | -
            timestamp             | "2026-03-01T10:20:30+01:00"  | 2026-03-01T09:20:30Z        | -
            timestamp             | "2026-3-1 10:20:30.000000001"| 2026-03-01T10:20:30.000000001Z | 2026-03-01T10:20:30.000000001Z
            timestamp             | 1772360430                   | 2026-03-01T10:20:30Z        | -
            timestamp             | "1772360430123"              | 2026-03-01T10:20:30.123Z    | -
            timestamp             | 1772360430.25                | 2026-03-01T10:20:30.250Z    | -
            timestamp             | 253402300799                 | 9999-12-31T23:59:59Z        | -
            timestamp             | 999999999999                 | -                           | -
            timestamp             | "03/01/2026"                 | -                           | -
            ARRAY<Integer>        | 1                            | [1]                         | -
            struct<a:int, b:int>  | [1, 2, 3]                    | [1, 2]                      | -
            struct<a:int, b:int>  | {"B": 2, "c": {"a": 1}}      | [null, 2]                   | [null, 2]
            struct<a:int>         | 1                            | -                           | -
            map<string,int>       | {"K": 1}                     | {k=1}                       | {K=1}
            map<int,int>          | {"1": null}                  | {1=null}                    | {1=null}
            map<int,int>          | {"x": 1}                     | -                           | -
            timestamp             | "2026-03-01T10:20:30+0600"   | 2026-03-01T04:20:30Z        | -
            timestamp             | "2026-03-01T10:20:30.5-0530" | 2026-03-01T15:50:30.500Z    | -
            timestamp             | "2026-03-01T10:20:30-00:00"  | 2026-03-01T10:20:30Z        | -
            timestamp             | "2026-03-01T10:20:30-0000"   | 2026-03-01T10:20:30Z        | -
            timestamp             | "2026-03-01T10:20:30+0660"   | -                           | -
            timestamp             | "2026-03-01T10:20:30Z+0600"  | -                           | -
            timestamp             | -157766400000                | 1965-01-01T00:00:00Z        | -
            int                   | "0x1E"                       | 30                          | -
            tinyint               | "0X80"                       | -                           | -
            decimal(4,2)          | "1.5"                        | 1.50                        | 1.50
            struct<a:int>         | ""                           | null                        | -
            map<string,int>       | " "                          | null                        | -
            array<string>         | ""                           | null                        | -
            array<struct<a:int>>  | [""]                         | [null]                      | -
            array<string>         | [""]                         | []                          | []
            map<string,int>       | "x"                          | -                           | -
            struct<a:int, b:int>  | {"_col1": 2}                 | [null, null]                | [null, 2]
            map<string,int>       | [1]                          | -                           | -
            """)
    void eachDeserializerFollowsItsRules(String type, String value, String byOpenX, String byHive) {
        String record = "{\"c\": " + value + "}";

        assertThat(Stream.of(OPEN_X, HIVE).map(deserializer -> read(deserializer, "c", type, record)))
                .containsExactly(byOpenX, byHive);
    }

    @Test
    void openXMatchesKeysAsItIsTold() {
        Deserializer exact = OPEN_X.toBuilder()
                .openXJsonSerDe(options -> options.caseInsensitive(false))
                .build();
        Deserializer dotted = OPEN_X.toBuilder()
                .openXJsonSerDe(options -> options.convertDotsInJsonKeysToUnderscores(true))
                .build();
        Deserializer mapped = OPEN_X.toBuilder()
                .openXJsonSerDe(options -> options.columnToJsonKeyMappings(Map.of("ts", "timeStamp")))
                .build();

        assertThat(read(exact, "userId", "int", "{\"userId\": 1, \"userid\": 2}"))
                .isEqualTo("1");
        assertThat(read(OPEN_X, "a_b", "int", "{\"a.b\": 1}")).isEqualTo("-");
        assertThat(read(dotted, "a_b", "int", "{\"A.b\": 1}")).isEqualTo("1");
        assertThat(read(mapped, "ts", "int", "{\"TIMESTAMP\": 1, \"ts\": 2}")).isEqualTo("1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"\"01.03.2026 11:20:30 +0100\"", "1772360430000", "\"2026-03-01 10:20:30\""})
    void hiveTriesEachTimestampFormatAndThenItsOwn(String value) {
        Deserializer formats = Deserializer.builder()
                .hiveJsonSerDe(options -> options.timestampFormats("dd.MM.yyyy HH:mm:ss Z", "millis"))
                .build();

        assertThat(read(formats, "c", "timestamp", "{\"c\": " + value + "}")).isEqualTo("2026-03-01T10:20:30Z");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            string          | {"sku": "a"}               | no member of the record matches a column
            string          | {"c": "a"} {"after": {"c": "a"}} | no member of the record matches a column
            string          | {}                         | no member of the record matches a column
            string          | {"c": "a\\ud83d"}          | c holds half of a surrogate pair
            varchar(9)      | {"c": "\\ude00\\ud83d"}    | c holds half of a surrogate pair
            map<string,int> | {"c": {"\\ud83d": 1}}      | not valid JSON, near line 1, column 15
            date            | {"c": 1772360430}          | c looks like seconds since 1970, but is read as days
            """)
    void neitherDeserializerChangesARecordInSilence(String type, String record, String message) {
        assertRefused(OPEN_X, type, record, message);
        assertRefused(HIVE, type, record, message);
    }

    @Test
    void halfOfASurrogatePairIsRefusedInJsonThatIsKeptAsText() {
        assertRefused(OPEN_X, "string", "{\"c\": [\"\\ud83d\"]}", "c holds half of a surrogate pair");
    }

    @Test
    void aTimestampInAnotherUnitIsRefusedWithThatUnit() {
        Deserializer millis = Deserializer.builder()
                .hiveJsonSerDe(options -> options.timestampFormats("millis"))
                .build();

        assertRefused(millis, "timestamp", "{\"c\": 1772360430}", "seconds since 1970, but is read as milliseconds");
        assertRefused(OPEN_X, "timestamp", "{\"c\": 157766400000}", "milliseconds since 1970, but is read as seconds");
        assertRefused(
                OPEN_X,
                "timestamp",
                "{\"c\": 1772360430123456}",
                "microseconds since 1970, but is read as milliseconds");
    }

    @Test
    void aRecordCannotStandForMoreThanTwoMillionValues() {
        String wide = IntStream.range(0, 1000)
                .mapToObj(field -> "f" + field + ":int")
                .collect(joining(",", "array<struct<", ">>"));

        assertThat(read(OPEN_X, "c", wide, "{\"c\": [" + "{},".repeat(2000) + "{}]}"))
                .isEqualTo("-");
    }

    @Test
    void aLongNameIsNotCopiedIntoEveryFieldBelowIt() {
        HiveType table = HiveType.ofTable(Map.of("c", "struct<" + "n".repeat(1024) + ":struct<a:int>>"));

        assertThatIllegalArgumentException()
                .isThrownBy(() -> new RowReader(table, OPEN_X))
                .withMessageContaining("longer than 1024 characters");
    }

    @Test
    void aTypeThatIsNestedTooDeeplyIsRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> HiveType.ofTable(Map.of("c", "array<".repeat(20_000))))
                .withMessageContaining("deeper than 100");
    }

    private static void assertRefused(Deserializer deserializer, String type, String record, String message) {
        RowReader reader = new RowReader(HiveType.ofTable(Map.of("c", type)), deserializer);

        assertThatThrownBy(() -> reader.read(UTF_8.encode(record)))
                .isInstanceOf(BadRecordException.class)
                .hasMessageEndingWith(" " + message);
    }

    private static String read(Deserializer deserializer, String column, String type, String record) {
        try {
            Object value = new RowReader(HiveType.ofTable(Map.of(column, type)), deserializer)
                    .read(UTF_8.encode(record))
                    .get(0)[0];
            return value instanceof Object[] struct ? Arrays.toString(struct) : String.valueOf(value);
        } catch (BadRecordException e) {
            return "-";
        }
    }
}
