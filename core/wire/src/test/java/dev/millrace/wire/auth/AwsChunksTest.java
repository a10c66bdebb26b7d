package dev.millrace.wire.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class AwsChunksTest {
    @Test
    void aChunkThatIsLongerThanItSaysIsRefusedAndNotCut() {
        assertThat(read("5;chunk-signature=ab\r\nhello\r\n0\r\n\r\n")).containsExactly("hello/ab", "/");
        assertThatThrownBy(() -> read("3\r\nhello\r\n0\r\n\r\n"))
                .hasMessageContaining("not in the aws-chunked encoding");
    }

    @Test
    void aBodyThatEndsEarlyIsRefused() {
        for (String body : List.of("", "5\r\nhel", "5\r\nhello\r\n", "5\r\nhello\r\n0\r\nx-amz-check")) {
            assertThatThrownBy(() -> read(body)).hasMessageContaining("not in the aws-chunked encoding");
        }
    }

    /** It gives one byte at a time, as the network may. */
    private static List<String> read(String body) {
        List<String> chunks = new ArrayList<>();
        StringBuilder chunk = new StringBuilder();
        AwsChunks decoder = new AwsChunks(signature -> {
            chunks.add(chunk + "/" + signature);
            chunk.setLength(0);
        });
        for (byte next : body.getBytes(UTF_8)) {
            ByteBuffer content = decoder.nextContent(ByteBuffer.wrap(new byte[] {next}));
            chunk.append(content == null ? "" : UTF_8.decode(content));
        }
        assertThat(decoder.finish()).isEmpty();
        return chunks;
    }
}
