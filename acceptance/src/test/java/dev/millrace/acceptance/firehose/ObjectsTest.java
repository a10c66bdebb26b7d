package dev.millrace.acceptance.firehose;

import static dev.millrace.acceptance.harness.TestFirehose.processor;
import static dev.millrace.acceptance.harness.TestFirehose.processors;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Decompressed;
import dev.millrace.acceptance.harness.EachObjectStore;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.TestFirehose;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@ParameterizedClass
@EachObjectStore
class ObjectsTest {
    private static final String UUID_FORM = "[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}";

    private final Lakehouse house;

    ObjectsTest(Lakehouse.Kind kind) {
        house = kind.get();
    }

    /** In the expected keys, braces hold a pattern of the arrival time, and a question mark is a random character. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            Prefix: '~/logs'                                   | UTC        | logs{yyyy/MM/dd/HH/}
            Prefix: '~/', CustomTimeZone: 'Asia/Tokyo'         | Asia/Tokyo | {yyyy/MM/dd/HH/}
            Prefix: '~/y=!{timestamp:yyyy}/d=!{timestamp:DDD}/'| UTC        | y={yyyy}/d={DDD}/
            Prefix: '~/!{timestamp:\\'at-\\'HH}-', CustomTimeZone: 'Asia/Kolkata' | Asia/Kolkata | at-{HH}-
            Prefix: '~/!{firehose:random-string}/é !/'         | UTC        | ????????-??/é !/
            """)
    void keysAreThoseThatAwsWouldWrite(String members, ZoneId zone, String prefix) {
        try (TestFirehose hose = TestFirehose.toS3(house, members)) {
            Instant before = house.server().now().truncatedTo(ChronoUnit.SECONDS);
            hose.put("a");
            Instant after = house.server().now();
            house.server().advanceClock(Duration.ofHours(3));

            String key = hose.keys("").get(0);

            Matcher name = Pattern.compile("(.*)" + hose.name() + "-1-(.{19})-" + UUID_FORM)
                    .matcher(key);
            assertThat(name.matches()).as(key).isTrue();
            ZonedDateTime time = LocalDateTime.parse(name.group(2), DateTimeFormatter.ofPattern("yyyy-MM-dd-HH-mm-ss"))
                    .atZone(zone);
            assertThat(time.toInstant()).isBetween(before, after);
            assertThat(name.group(1))
                    .matches(hose.name() + "/"
                            + Pattern.compile("\\{(.*?)}")
                                    .matcher(prefix)
                                    .replaceAll(found -> time.format(DateTimeFormatter.ofPattern(found.group(1))))
                                    .replace("?", "[0-9a-f]"));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "GZIP, .gz, gzip, gzip",
        "ZIP, .zip, zip, zip",
        "Snappy, .snappy, snappy-java, xerial",
        "HADOOP_SNAPPY, .snappy, hadoop-snappy, hadoop"
    })
    void eachCompressionIsInAwsContainer(String format, String extension, String encoding, String container) {
        String[] records = IntStream.range(0, 400)
                .mapToObj(number -> number + "é".repeat(300))
                .toArray(String[]::new);
        try (TestFirehose hose = TestFirehose.toS3(
                house, "CompressionFormat: '" + format + "', " + processors(processor("AppendDelimiterToRecord")))) {
            String key = hose.put(records).flush().keys("data").get(0);

            assertThat(key).endsWith(extension);
            assertThat(house.s3()
                            .headObject(
                                    request -> request.bucket(Lakehouse.BUCKET).key(key))
                            .contentEncoding())
                    .isEqualTo(encoding);
            assertThat(hose.decompressed("data"))
                    .containsExactly(new Decompressed(container, String.join("\n", records)));
        }
    }

    @Test
    void aFileExtensionReplacesTheDefaultUntilItIsEmptied() {
        try (TestFirehose hose = TestFirehose.toS3(house, "CompressionFormat: 'GZIP', FileExtension: '.json'")) {
            hose.put("a").flush().updateS3("FileExtension: ''");
            hose.put("b").flush();

            assertThat(hose.keys("data"))
                    .map(key -> key.substring(key.lastIndexOf('.')))
                    .containsExactly(".json", ".gz");
            assertThat(hose.decompressed("data")).map(Decompressed::text).containsExactly("a", "b");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            ErrorOutputPrefix: null         | data/decompression-failed/\\d{4}/\\d\\d/\\d\\d/\\d\\d/
            ErrorOutputPrefix: '~/plain-'   | plain-decompression-failed/\\d{4}/\\d\\d/\\d\\d/\\d\\d/
            ErrorOutputPrefix: '~/!{timestamp:yyyy}/!{firehose:error-output-type}-' | \\d{4}/decompression-failed-
            """)
    void errorsGoWhereAwsPutsThemWithTheSameCompression(String members, String prefix) {
        try (TestFirehose hose = TestFirehose.toS3(
                house, members + ", CompressionFormat: 'GZIP', " + processors(processor("Decompression")))) {
            hose.put("not gzip").flush();

            assertThat(hose.keys(""))
                    .singleElement()
                    .asString()
                    .matches(hose.name() + "/" + prefix + hose.name() + "-1-.{19}-" + UUID_FORM + ".gz");
            assertThat(hose.decompressed("").get(0).text())
                    .contains("\"rawData\":\"bm90IGd6aXA=\"")
                    .endsWith("}\n");
        }
    }
}
