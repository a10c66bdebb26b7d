package dev.millrace.streams.aggregation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AggregateTest {
    @Test
    void userRecordsComeOutWithTheirKeysWhereverTheTableOfKeysStands() throws NoSuchAlgorithmException {
        List<String> seen = new ArrayList<>();

        Aggregate.parse(framed("1a05 0801 1a0178" + "1a06 0800 1000 1a00" + "0a0161 0a0162 120131"))
                .forEach((rank, key, data) ->
                        seen.add(rank + " " + UTF_8.decode(key.duplicate()) + " " + UTF_8.decode(data)));

        assertThat(seen).containsExactly("0 b x", "1 a ");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "0a0161",
                "0a0161 1a02 0801",
                "0a0161 1a0b 08ffffffffffffffffff01",
                "0a0161 1a7f",
                "0affffffff0f",
                "0a0161 1a03 1a0578",
                "0c"
            })
    void aMalformedOrEmptyAggregateIsAPlainRecord(String message) throws NoSuchAlgorithmException {
        assertThat(Aggregate.parse(framed(message))).isNull();
    }

    @Test
    void aFloodOfEmptyRecordsIsAPlainRecord() throws NoSuchAlgorithmException {
        assertThat(Aggregate.parse(framed("0a0161" + "1a05 0800 1a0178".repeat(1000))))
                .isNotNull();
        assertThat(Aggregate.parse(framed("0a0161" + "1a00".repeat(1000)))).isNull();
    }

    @Test
    void aFloodOfEmptyKeysIsAPlainRecord() throws NoSuchAlgorithmException {
        assertThat(Aggregate.parse(framed("0a0161 120131 1a06 0800 1000 1a00".repeat(1000))))
                .isNotNull();
        assertThat(Aggregate.parse(framed("0a00".repeat(1000) + "1a03 1a0178"))).isNull();
    }

    @Test
    void aHugeKeyThatManyRecordsShareMakesAPlainRecord() throws NoSuchAlgorithmException {
        String keyOf64Kib = "0a808004" + "61".repeat(1 << 16);

        assertThat(Aggregate.parse(framed(keyOf64Kib + "1a03 1a0178".repeat(100))))
                .isNotNull();
        assertThat(Aggregate.parse(framed(keyOf64Kib + "1a03 1a0178".repeat(1000))))
                .isNull();
    }

    @Test
    void aWrongDigestMakesAPlainRecord() throws NoSuchAlgorithmException {
        ByteBuffer record = framed("0a0161 1a03 1a0178");

        assertThat(Aggregate.parse(record)).isNotNull();
        assertThat(Aggregate.parse(record.put(6, (byte) 'b'))).isNull();
    }

    private static ByteBuffer framed(String hex) throws NoSuchAlgorithmException {
        byte[] message = HexFormat.of().parseHex(hex.replace(" ", ""));
        return ByteBuffer.allocate(message.length + 20)
                .putInt(0xf3899ac2)
                .put(message)
                .put(MessageDigest.getInstance("MD5").digest(message))
                .flip();
    }
}
