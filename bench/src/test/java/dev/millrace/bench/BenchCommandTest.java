package dev.millrace.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BenchCommandTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            put                                  | not one of [put-records, put-record, get-records, fan-out]
            put-records --records-per-call 501   | --records-per-call must be from 1 to 500
            put-record --record-size 9GB         | --record-size must be from 1 to
            put-records --bytes 99999999999GB    | is not a size
            put-records --duration soon          | is not a time
            put-records --stream a --shards 2    | --shards cannot be combined with --stream
            put-records --endpoint localhost:1   | --endpoint must look like
            put-records --consumers 2            | only for fan-out
            fan-out --duration 5m                | subscriptions expire
            fan-out --rate 0                     | must be at least 1
            """)
    void aMistakeIsOneLine(String arguments, String complaint) {
        StringWriter errors = new StringWriter();

        int exitCode = Terminal.commandLine(new BenchCommand())
                .setErr(new PrintWriter(errors))
                .execute(arguments.split(" "));

        assertThat(exitCode).isNotZero();
        assertThat(errors.toString())
                .hasLineCount(1)
                .startsWith("millrace bench: ")
                .contains(complaint);
    }
}
