package dev.millrace.server.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The expected prices are worked out by hand. At 1,000 records of 1 KB a second, a month has 2,592 GB and 720 hours. */
class CostCommandTest {
    private static final String EXAMPLE = "--records-per-second 1000 --record-size 1KB ";

    private final StringWriter out = new StringWriter();
    private final StringWriter errors = new StringWriter();

    @TempDir
    private Path directory;

    @Test
    void itNamesTheCheapestAndWhatRoundingCosts() {
        assertThat(run(EXAMPLE + "--consumers 1 --shards 2")).isZero();

        assertThat(out.toString().replaceAll(" +", " "))
                .contains("rates of 2026-12-25", "Provisioned $57.89", "On-demand Standard $339.84", "Firehose $375.84")
                .contains("$34.84 pays for rounding", "$300.67 pays for rounding", "Cheapest: Provisioned");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --shards 2 --fan-out-consumers 2 | 0 | Fan-out consumers                | 43.2
            --fan-out-consumers 2            | 0 | Fan-out reads                    | 67.392
            --fan-out-consumers 2            | 1 | Fan-out reads                    | 207.36
            --fan-out-consumers 2            | 2 | Fan-out reads                    | 82.944
            --consumers 5                    | 0 | Shards                           | 32.4
            --shards 2 --retention 48h       | 0 | Retention up to 7 days           | 28.8
            --retention 7d                   | 1 | Retention up to 7 days           | 51.84
            --retention 37d                  | 1 | Retention up to 7 days           | 51.84
            --retention 37d                  | 2 | Retention up to 7 days           | 11.9232
            --retention 37d                  | 0 | Retention beyond 7 days          | 59.616
            --retention 8d --old-reads 1TB   | 0 | Reads of records over 7 days old | 21
            --retention 8d --old-reads 1TB   | 1 | Polled reads                     | 143.68
            --consumers 0                    | 2 | Reads short of the minimum       | 1087.1636
            --consumers 0                    | 2 | Writes short of the minimum      | 2091.3832
            --to-s3                          | 1 | Channel to S3                    | 71.28
            --to-table                       | 1 | Channel to a table               | 90.72
            --to-s3                          | 2 | Channel to S3                    | 28.512
            --to-table                       | 2 | Channel to a table               | 36.288
            --to-table                       | 3 | Delivery to Iceberg              | 116.64
            --from-kafka                     | 3 | Ingestion from Kafka             | 142.56
            --convert                        | 3 | Conversion, in steps of 5 KB     | 233.28
            --partitions 100                 | 3 | Partitioning                     | 51.84
            --partitions 100                 | 3 | Partitioned objects              | 4.32
            --partitions 1 --jq-hours 10     | 3 | jq                               | 0.7
            """)
    void eachItemIsPriced(String flags, int plan, String item, double dollars) throws IOException {
        JsonNode lines = estimate(EXAMPLE + flags).at("/plans/" + plan + "/lines");

        assertThat(lines.valueStream().filter(line -> line.get("item").asText().equals(item)))
                .singleElement()
                .satisfies(line -> assertThat(line.get("dollars").asDouble()).isCloseTo(dollars, within(0.0001)));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --records-per-second 1 --record-size 5KB                    | Firehose
            --records-per-second 1 --record-size 5KB --consumers 2      | Provisioned
            --records-per-second 5k --record-size 1KB --shards 1        | Provisioned
            --records-per-second 1000 --record-size 1KB --to-s3         | On-demand Standard
            --records-per-second 50k --record-size 1KB --to-s3          | On-demand Advantage
            --records-per-second 1000 --record-size 1KB --convert       | Firehose
            --records-per-second 1 --record-size 5MB --to-s3            | On-demand Standard
            --records-per-second 1 --record-size 1KB --convert --consumers 2 | Provisioned + Firehose
            --records-per-second 1 --record-size 5KB --consumers 1      | Provisioned
            --records-per-second 1 --record-size 1KB --fan-out-consumers 21  | On-demand Advantage
            --records-per-second 1 --record-size 1KB --from-kafka --consumers 2 | null
            """)
    void onlyAPlanThatCanDoTheWorkIsTheCheapest(String flags, String cheapest) throws IOException {
        assertThat(estimate(flags).get("cheapest").asText()).isEqualTo(cheapest);
    }

    @Test
    void aProvisionedStreamMayFeedFirehoseAndHasShardsForItsReadsToo() {
        assertThat(run("--records-per-second 500 --record-size 2KB --consumers 2 --to-s3"))
                .isZero();

        assertThat(out.toString().replaceAll(" +", " "))
                .contains(
                        "On-demand Standard $514.80",
                        "Provisioned + Firehose $227.66",
                        "Cheapest: Provisioned + Firehose");
    }

    @Test
    void underAdvantagesMinimumRoundingCostsNothing() throws IOException {
        JsonNode plans =
                estimate("--records-per-second 1000 --record-size 100B").get("plans");

        assertThat(plans.at("/1/rounding").asDouble()).isCloseTo(186.624, within(0.001));
        assertThat(plans.at("/2/rounding").asDouble()).isCloseTo(0, within(0.001));
    }

    @Test
    void thePrintedTableCanBeEditedAndGivenBackAsPeopleSaveIt() throws IOException {
        run("--print-rates");
        String edited = out.toString()
                .replace("2026-12-25", "2027-03-01")
                .replace("kilobyte: 1000", "Kilobyte: 1024")
                .replace("standard-stream: 0.04", "\nSTANDARD_STREAM: $0.05")
                .replace("\n", "\r\n");
        Path file = Files.writeString(directory.resolve("rates.yaml"), "\ufeff" + edited);

        JsonNode estimate = estimate("--records-per-second 1000 --record-size 1kib --rates " + file);

        assertThat(estimate.get("ratesDate").asText()).isEqualTo("2027-03-01");
        assertThat(estimate.at("/plans/1/dollars").asDouble())
                .isCloseTo(36 + 2_592_000_000.0 / (1 << 20) * 0.12, within(0.001));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            firehose-jq: 1                        | needs a 'date'
            date: 03/04/2027                      | line 1: 'date' must be written year first
            "{date: 2027-01-01, shards: 1}"       | unknown key 'shards'
            "{date: 2027-01-01, kilobyte: 1001}"  | must be 1000 or 1024
            "{date: 2027-01-01, firehose-jq: '0,07'}" | must be a number with a decimal point
            "{date: 2027-01-01, firehose-jq: -1}" | must be a number with a decimal point
            """)
    void aMistakeInTheTableIsNamed(String text, String message) throws IOException {
        assertRefused(EXAMPLE + "--rates " + Files.writeString(directory.resolve("rates.yaml"), text), message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            --record-size 1KB                                         | are required
            --records-per-second 1,000 --record-size 1KB              | without separators
            --records-per-second 1 --record-size 1parsec              | is not a size
            --records-per-second 1 --record-size 11MiB                | from 1 byte to 10 MiB
            --records-per-second 1 --record-size 1KB --retention 7    | is not a time
            --records-per-second 1 --record-size 1KB --retention 1h   | from 24h to 365d
            --records-per-second 1 --record-size 1KB --old-reads 1GB  | more than 7d
            --records-per-second 1 --record-size 1KB --shards 0       | at least 1
            --records-per-second 1 --record-size 1KB --jq-hours 1     | needs --partitions
            --records-per-second 1 --record-size 1KB --rates absent   | does not exist
            """)
    void aMistakeInTheWorkloadIsNamed(String flags, String message) {
        assertRefused(flags, message);
    }

    private void assertRefused(String flags, String message) {
        assertThat(run(flags)).isEqualTo(2);
        assertThat(errors.toString()).contains(message).hasLineCount(1);
    }

    private JsonNode estimate(String flags) throws IOException {
        out.getBuffer().setLength(0);
        assertThat(run(flags + " --json")).as(errors::toString).isZero();
        return new ObjectMapper().readTree(out.toString());
    }

    private int run(String flags) {
        return Main.commandLine(Map.of(), InstantSource.system())
                .setOut(new PrintWriter(out))
                .setErr(new PrintWriter(errors))
                .execute(("cost " + flags).split(" +"));
    }
}
