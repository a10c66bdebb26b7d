package dev.millrace.wire.codec;

import static dev.millrace.wire.codec.Documents.assertUnreadable;
import static dev.millrace.wire.codec.Documents.fromJson;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.millrace.wire.AwsException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class EncodingTest {
    private final Random random = new Random(1);

    @Test
    void aContentTypeIsKnownInAnyCaseAndWithParameters() {
        assertThat(Encoding.ofContentType("Application/X-Amz-JSON-1.1 ; charset=utf-8"))
                .hasValue(Encoding.JSON);
        assertThat(Encoding.ofContentType("application/x-amz-cbor-1.1")).hasValue(Encoding.CBOR);
        assertThat(Encoding.ofContentType("application/json")).isEmpty();
        assertThat(Encoding.ofContentType(null)).isEmpty();
    }

    @Test
    void aBodyIsExactlyOneDocument() {
        assertUnreadable(() -> fromJson(" ", Sample::readFrom)).contains("empty");
        assertUnreadable(() -> fromJson("{} {}", Sample::readFrom)).contains("goes on after the end");
    }

    @Test
    void aRunOfTagsIsRefusedButTheSameBytesInAStringAreNot() {
        assertThat(Documents.fromCbor("c6".repeat(8) + "07", Input::readInt)).isEqualTo(7);
        assertThat(Documents.fromCbor("5820" + "c6".repeat(32), Input::readBlob))
                .hasSize(32);
        assertUnreadable(() -> Documents.fromCbor("a1 6178" + "c6".repeat(9) + "07", Sample::readFrom))
                .contains("at most 8 tags");
    }

    @Test
    void depthAndTheNumberOfValuesAreBoundedEvenInWhatIsSkipped() {
        String deep = "{\"x\":" + "[".repeat(100) + "]".repeat(100) + "}";
        String wide = "{\"x\":[" + "0,".repeat(200_000) + "0]}";

        assertUnreadable(() -> fromJson(deep, Sample::readFrom)).contains("nesting depth");
        assertUnreadable(() -> fromJson(wide, Sample::readFrom)).contains("Token count");
    }

    @ParameterizedTest
    @EnumSource
    void whatIsWrittenIsReadBack(Encoding encoding) {
        for (int blobBytes = 0; blobBytes < 20_000; blobBytes += 1 + blobBytes / 100) {
            Sample sample = sample(blobBytes);

            assertThat(Documents.decode(encoding, Documents.encode(encoding, sample), Sample::readFrom))
                    .isEqualTo(sample);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aDocumentCutAnywhereIsRefused(Encoding encoding) {
        byte[] whole = Documents.encode(encoding, sample(100));

        for (int length = 0; length < whole.length; length++) {
            byte[] cut = Arrays.copyOf(whole, length);
            assertUnreadable(() -> Documents.decode(encoding, cut, Sample::readFrom));
        }
    }

    @ParameterizedTest
    @EnumSource
    void aGarbledDocumentIsReadOrRefusedButIsNeverAFault(Encoding encoding) {
        for (int round = 0; round < 20_000; round++) {
            byte[] garbled = Documents.encode(encoding, sample(random.nextInt(8)));
            for (int changes = 1 + random.nextInt(4); changes > 0; changes--) {
                garbled[random.nextInt(garbled.length)] = (byte) random.nextInt();
            }

            Throwable failure = catchThrowable(() -> Documents.decode(encoding, garbled, Sample::readFrom));

            if (failure != null) {
                assertThat(failure).as(() -> HexFormat.of().formatHex(garbled)).isInstanceOf(AwsException.class);
            }
        }
    }

    private Sample sample(int blobBytes) {
        byte[] blob = new byte[blobBytes];
        random.nextBytes(blob);
        long millis = random.nextLong(Instant.parse("9999-01-01T00:00:00Z").toEpochMilli() >> random.nextInt(10));
        return new Sample("é\"🔑", random.nextLong(), ByteBuffer.wrap(blob), Instant.ofEpochMilli(millis));
    }

    private record Sample(String text, long number, ByteBuffer blob, Instant time) implements Members {
        static Sample readFrom(Input in) throws IOException {
            String text = null;
            long number = 0;
            ByteBuffer blob = null;
            Instant time = null;
            in.beginStructure();
            for (String member; (member = in.nextMember()) != null; ) {
                switch (member) {
                    case "s" -> text = in.readString();
                    case "n" -> number = in.readLong();
                    case "b" -> blob = ByteBuffer.wrap(in.readBlob());
                    case "t" -> time = in.readTimestamp();
                    default -> in.skip();
                }
            }
            return new Sample(text, number, blob, time);
        }

        @Override
        public void writeTo(Output out) throws IOException {
            out.name("s").writeString(text);
            out.name("n").writeLong(number);
            out.name("b").writeBlob(blob.duplicate());
            out.name("t").writeTimestamp(time.toEpochMilli());
            out.name("unknown").beginList();
            out.writeDouble(0.5);
            out.writeBoolean(true);
            out.endList();
        }
    }
}
