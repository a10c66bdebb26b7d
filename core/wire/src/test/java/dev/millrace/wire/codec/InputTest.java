package dev.millrace.wire.codec;

import static dev.millrace.wire.codec.Documents.assertUnreadable;
import static dev.millrace.wire.codec.Documents.fromCbor;
import static dev.millrace.wire.codec.Documents.fromJson;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class InputTest {
    private static final Instant TIME = Instant.ofEpochMilli(1_700_000_000_123L);

    @ParameterizedTest
    @ValueSource(strings = {"1700000000.123", "1.700000000123E9", "1700000000.1239"})
    void jsonTimesAreSecondsCutToTheMillisecond(String json) {
        assertThat(fromJson(json, Input::readTimestamp)).isEqualTo(TIME);
    }

    @ParameterizedTest
    @ValueSource(strings = {"c1 1b0000018bcfe5687b", "1b0000018bcfe5687b"})
    void cborTimesAreMillisecondsTaggedOrNot(String cbor) {
        assertThat(fromCbor(cbor, Input::readTimestamp)).isEqualTo(TIME);
    }

    @Test
    void absurdTimesAreRefused() {
        assertUnreadable(() -> fromJson("1e999999999", Input::readTimestamp)).contains("out of range");
        assertUnreadable(() -> fromCbor("3b7fffffffffffffff", Input::readTimestamp))
                .contains("out of range");
    }

    @Test
    void base64MayHaveJsonEscapes() {
        assertThat(fromJson("\"\\/\\/\\/\\/\"", Input::readBlob)).containsExactly(-1, -1, -1);
        assertThat(fromJson("\"QQ\\u003d\\u003d\"", Input::readBlob)).containsExactly('A');
    }

    @ParameterizedTest
    @ValueSource(strings = {"\"Q\"", "\"QQ\"", "\"QQ=Q\"", "\"-_-_\"", "\"QUJD", "\"QUJ\\\"\"", "12"})
    void badBase64IsRefused(String json) {
        assertUnreadable(() -> fromJson(json, Input::readBlob));
    }

    @Test
    void cborMayUseEitherFormOfLength() {
        assertThat(fromCbor("a1 6161 82 01 02", InputTest::readNumbers)).containsExactly(1, 2);
        assertThat(fromCbor("bf 6161 9f 01 02 ff ff", InputTest::readNumbers)).containsExactly(1, 2);
        assertThat(fromCbor("5f 4101 4102 ff", Input::readBlob)).containsExactly(1, 2);
    }

    @Test
    void cborStringReferencesAreRefused() {
        assertUnreadable(() -> fromCbor("d90100 82 63616263 d81900", in -> {
                    in.beginList();
                    return in.nextElement();
                }))
                .contains("string references");
    }

    @Test
    void nullMembersAreAbsentAndOthersCanBeSkippedWhole() {
        String json = "{\"a\": null, \"other\": {\"a\": [9]}, \"a\": [1], \"last\": null}";

        assertThat(fromJson(json, InputTest::readNumbers)).containsExactly(1);
    }

    @Test
    void aValueOfTheWrongTypeIsReportedWithItsPlace() {
        assertUnreadable(() -> fromJson("{\"a\": [1, \"2\"]}", InputTest::readNumbers))
                .isEqualTo("Expected an integer at '/a/1'.");
        assertUnreadable(() -> fromJson("[]", InputTest::readNumbers))
                .isEqualTo("Expected a structure at the top level.");
    }

    @Test
    void aNumberOrATimeMustBeFinite() {
        byte[] notANumber = {(byte) 0xf9, 0x7e, 0};

        assertUnreadable(() -> fromJson("1e999", Input::readDouble)).contains("out of range");
        assertUnreadable(() -> Documents.decode(Encoding.RPC_V2_CBOR, notANumber, Input::readTimestamp))
                .contains("out of range");
    }

    @Test
    void nothingIsCoerced() {
        assertUnreadable(() -> fromJson("1", Input::readString));
        assertUnreadable(() -> fromJson("1", Input::readBoolean));
        assertUnreadable(() -> fromJson("1.0", Input::readInt));
        assertUnreadable(() -> fromJson("2147483648", Input::readInt));
        assertUnreadable(() -> fromCbor("1a80000000", Input::readInt));
        assertUnreadable(() -> fromCbor("6451554a44", Input::readBlob));
        assertUnreadable(() -> fromCbor("c1 fb41d954fc4007df3b", Input::readTimestamp));
    }

    private static List<Integer> readNumbers(Input in) throws IOException {
        List<Integer> numbers = new ArrayList<>();
        in.beginStructure();
        for (String member; (member = in.nextMember()) != null; ) {
            if (member.equals("a")) {
                in.beginList();
                while (in.nextElement()) {
                    numbers.add(in.readInt());
                }
            } else {
                in.skip();
            }
        }
        return numbers;
    }
}
