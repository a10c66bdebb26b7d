package dev.millrace.cli.client;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LinesTest {
    private static final List<String> CLEAN = List.of("caf\u00e9", "  two words ", "\u65e5\u672c \ud83d\ude00");

    @ParameterizedTest
    @ValueSource(strings = {"\n", "\r\n", "\r", "\n\n", "\r\n \t\r\n", "\r\r\n", "\n\ufeff"})
    void lineEndsBlankLinesAndMarksMakeNoDifference(String between) throws IOException {
        for (String charset : List.of("UTF-8", "UTF-16LE", "UTF-16BE")) {
            assertThat(read(("\ufeff" + String.join(between, CLEAN)).getBytes(charset), UTF_8))
                    .isEqualTo(CLEAN);
        }
        assertThat(read((between + String.join(between, CLEAN) + between).getBytes(UTF_8), UTF_8))
                .isEqualTo(CLEAN);
    }

    @Test
    void anotherEncodingIsNamedWithItsLineAndIsReadOnceItIsGiven() throws IOException {
        Charset windows = Charset.forName("windows-1252");
        byte[] text = "plain\r\n\r\ncaf\u00e9\r\n".getBytes(windows);

        assertThatThrownBy(() -> read(text, UTF_8)).hasMessageContainingAll("Line 3 is not UTF-8", "--charset");
        assertThat(read(text, windows)).containsExactly("plain", "caf\u00e9");
    }

    @Test
    void utf16WithoutAMarkIsNotTakenForUtf8() {
        assertThatThrownBy(() -> read("ab\n".getBytes(UTF_16LE), UTF_8)).hasMessageContaining("UTF-16");
    }

    @Test
    void aLineThatNeverEndsIsRefusedAtTheLimit() {
        InputStream endless = new InputStream() {
            @Override
            public int read() {
                return 'x';
            }

            @Override
            public int read(byte[] into, int offset, int length) {
                Arrays.fill(into, offset, offset + length, (byte) 'x');
                return length;
            }
        };

        assertThatThrownBy(() -> new Lines(endless, UTF_8, 100).forEach((number, line) -> {}))
                .hasMessageContaining("Line 1 is longer than the 100 bytes");
    }

    private static List<String> read(byte[] text, Charset charset) throws IOException {
        List<String> lines = new ArrayList<>();
        new Lines(new ByteArrayInputStream(text), charset, 100)
                .forEach((number, line) -> lines.add(UTF_8.decode(line).toString()));
        return lines;
    }
}
