package dev.millrace.wire.codec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class OutputTest {
    @Test
    void jsonTimesArePlainSeconds() {
        Members times = out -> {
            out.name("t").beginList();
            for (long millis : new long[] {0, 1_700_000_000_120L, 1_700_000_000_120L, 1}) {
                out.writeTimestamp(millis);
            }
            out.endList();
        };

        assertThat(json(times)).isEqualTo("{\"t\":[0,1700000000.120,1700000000.120,0.001]}");
    }

    @Test
    void cborTimesAreTaggedWholeMilliseconds() {
        assertThat(cbor(out -> out.name("t").writeTimestamp(1_700_000_000_123L)))
                .isEqualTo("bf6174c11b0000018bcfe5687bff");
    }

    @Test
    void aBlobIsOnlyTheRemainingBytesOfItsBuffer() {
        Members blob = out -> out.name("b").writeBlob(amidOtherBytes("A"));

        assertThat(json(blob)).isEqualTo("{\"b\":\"QQ==\"}");
        assertThat(cbor(blob)).isEqualTo("bf61624141ff");
    }

    @Test
    void textFromBytesIsEscapedInJsonOnly() {
        Members text = out -> out.name(new Output.Name("s")).writeUtf8(amidOtherBytes("\"é\n"));

        assertThat(json(text)).isEqualTo("{\"s\":\"\\\"é\\n\"}");
        assertThat(cbor(text)).isEqualTo("bf61736422c3a90aff");
    }

    private static ByteBuffer amidOtherBytes(String text) {
        byte[] bytes = ("<<" + text + ">").getBytes(UTF_8);
        return ByteBuffer.wrap(bytes).slice(1, bytes.length - 2).position(1);
    }

    private static String json(Members members) {
        return new String(Documents.encode(Encoding.JSON, members), UTF_8);
    }

    private static String cbor(Members members) {
        return HexFormat.of().formatHex(Documents.encode(Encoding.CBOR, members));
    }

    @Test
    void blobsOfEveryLengthFollowOneAnotherInBase64() {
        byte[] bytes = new byte[Base64Buffer.MAX_BYTES + 5];
        new Random(1).nextBytes(bytes);
        List<Integer> lengths = IntStream.iterate(
                        bytes.length,
                        length -> length >= 0,
                        length -> length - (length > 300 && length < 6000 ? 97 : 1))
                .boxed()
                .toList();

        String written = json(out -> {
            out.name("b").beginList();
            for (int length : lengths) {
                out.writeBlob(ByteBuffer.wrap(bytes, 0, length));
            }
            out.endList();
        });

        assertThat(written)
                .isEqualTo(lengths.stream()
                        .map(length -> Base64.getEncoder().encodeToString(Arrays.copyOf(bytes, length)))
                        .collect(Collectors.joining("\",\"", "{\"b\":[\"", "\"]}")));
    }
}
