package dev.millrace.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.wire.AwsException;
import dev.millrace.wire.auth.AwsChunks;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** A body in the aws-chunked encoding. What is read from it, encoded again, reads the same. */
final class AwsChunksTarget implements Target {
    @Override
    public boolean accepts(byte[] input) {
        List<String> data;
        try {
            data = read(input);
        } catch (AwsException e) {
            assertThat(e.type()).isEqualTo("IncompleteBody");
            return false;
        }
        assertThat(data.indexOf("")).as("the empty chunk").isEqualTo(data.size() - 1);
        // Each chunk is a whole line, so a length that is too small never drops the rest of it.
        assertThat(data.subList(0, data.size() - 1))
                .allMatch(text ->
                        new String(input, ISO_8859_1).replace("\r", "").contains(text.replace("\r", "") + "\n"));
        String again = data.stream()
                .map(text -> Integer.toHexString(text.length()) + "\r\n" + text + "\r\n")
                .collect(joining());
        assertThat(read(again.getBytes(ISO_8859_1))).isEqualTo(data);
        return true;
    }

    private static List<String> read(byte[] body) {
        List<String> chunks = new ArrayList<>();
        StringBuilder chunk = new StringBuilder();
        AwsChunks decoder = new AwsChunks(signature -> {
            chunks.add(chunk.toString());
            chunk.setLength(0);
        });
        ByteBuffer piece = ByteBuffer.wrap(body);
        for (ByteBuffer content; (content = decoder.nextContent(piece)) != null; ) {
            chunk.append(ISO_8859_1.decode(content));
        }
        decoder.finish();
        return chunks;
    }

    @Override
    public List<byte[]> seeds() {
        return Target.texts(
                "5;chunk-signature=ab\r\nhello\r\n0;chunk-signature=cd\r\n\r\n",
                "a\r\n0123456789\r\n1\r\nx\r\n0\r\nx-amz-checksum-crc32:AAAAAA==\r\n\r\n");
    }

    @Override
    public String words() {
        return "7fffffff ffffffff -1 +1";
    }
}
