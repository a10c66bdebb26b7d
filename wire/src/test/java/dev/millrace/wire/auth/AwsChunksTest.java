package dev.millrace.wire.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.Unpooled;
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

    private static List<String> read(String body) {
        List<String> chunks = new ArrayList<>();
        AwsChunks.read(
                Unpooled.copiedBuffer(body, UTF_8),
                (chunk, signature) -> chunks.add(UTF_8.decode(chunk) + "/" + signature));
        return chunks;
    }
}
