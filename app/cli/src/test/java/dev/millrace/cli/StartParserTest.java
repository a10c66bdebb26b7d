package dev.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.cli.client.Start;
import java.time.Instant;
import java.time.ZoneId;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StartParserTest {
    private static final Instant NOW = Instant.parse("2027-01-31T12:00:00Z");
    private static final ZoneId PARIS = ZoneId.of("Europe/Paris");

    @ParameterizedTest
    @CsvSource({
        "90s, 2027-01-31T11:58:30Z",
        "2 H, 2027-01-31T10:00:00Z",
        "2027-01-30, 2027-01-29T23:00:00Z",
        "2027-01-31 09:30, 2027-01-31T08:30:00Z",
        "2027-01-31t09:30:05.5z, 2027-01-31T09:30:05.500Z",
        "2027-01-31T09:30-05:00, 2027-01-31T14:30:00Z"
    })
    void agesAndTimesAreRead(String typed, Instant meant) {
        assertThat(StartParser.parse(typed, NOW, PARIS)).isEqualTo(Start.at(meant));
    }

    @ParameterizedTest
    @ValueSource(strings = {"01/02/2027", "10", "yesterday", "2027-02-30", ""})
    void whatIsAmbiguousOrWrongIsRefused(String typed) {
        assertThatThrownBy(() -> StartParser.parse(typed, NOW, PARIS)).hasMessageContaining("not '" + typed + "'");
    }
}
