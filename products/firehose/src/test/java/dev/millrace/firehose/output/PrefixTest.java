package dev.millrace.firehose.output;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.ZonedDateTime;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PrefixTest {
    /** The JDK fails on the first. The second holds every month but September. */
    @ParameterizedTest
    @ValueSource(strings = {"pye", "ppppppppMMMM"})
    void paddingIsRefused(String pattern) {
        assertThatThrownBy(() -> Prefix.parse("!{timestamp:" + pattern + "}", "Prefix"))
                .hasMessageEndingWith("padding with p is not supported");
    }

    @Test
    void aQuotedLetterIsNoPadding() {
        Prefix prefix = Prefix.parse("!{timestamp:'part='yyyy}", "Prefix");

        assertThat(prefix.evaluate(ZonedDateTime.parse("2030-01-01T00:00Z"), "", ""))
                .isEqualTo("part=2030");
    }
}
