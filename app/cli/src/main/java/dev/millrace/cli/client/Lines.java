package dev.millrace.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PushbackInputStream;
import java.io.Reader;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.CharsetEncoder;
import java.nio.charset.CodingErrorAction;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;

/** Splits a text into lines, in UTF-8. Line ends of any kind, byte-order marks and blank lines are left out. */
final class Lines {
    // No decoder produces half of a surrogate pair, so this can mark undecodable bytes until their line number is
    // known.
    private static final String UNDECODABLE = "\uDC00";

    private final Reader reader;
    private final Charset charset;
    private final int maxBytes;
    private final CharsetEncoder utf8 = UTF_8.newEncoder();
    private final StringBuilder line = new StringBuilder();
    private long number = 1;

    interface Sink {
        void accept(long number, ByteBuffer line);

        /** Called when reading the next line may block. */
        default void idle() {}
    }

    /** A byte-order mark wins over {@code assumed}. The stream stays the caller's to close. */
    Lines(InputStream bytes, Charset assumed, int maxBytes) throws IOException {
        PushbackInputStream in = new PushbackInputStream(bytes);
        int first = in.read();
        if (first >= 0) {
            in.unread(first);
        }
        // Looking for a byte-order mark waits for three bytes, and a typed first line may be shorter. So the first byte
        // decides whether to look.
        BOMInputStream marked = first < 0xef
                ? null
                : BOMInputStream.builder()
                        .setInputStream(in)
                        .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
                        .get();
        this.charset = marked != null && marked.hasBOM() ? Charset.forName(marked.getBOMCharsetName()) : assumed;
        this.maxBytes = maxBytes;
        this.reader = new InputStreamReader(
                marked == null ? in : marked,
                charset.newDecoder()
                        .onMalformedInput(CodingErrorAction.REPLACE)
                        .onUnmappableCharacter(CodingErrorAction.REPLACE)
                        .replaceWith(UNDECODABLE));
    }

    /** Unlike a {@code BufferedReader}, it holds no more than the longest line allowed, and says when it would block. */
    void forEach(Sink sink) throws IOException {
        char[] buffer = new char[1 << 16];
        char previous = 0;
        for (int count; (count = reader.read(buffer)) >= 0; ) {
            for (int index = 0; index < count; index++) {
                char next = buffer[index];
                if (next == '\r' || (next == '\n' && previous != '\r')) {
                    finishLine(sink);
                } else if (next != '\n') {
                    append(next);
                }
                previous = next;
            }
            if (!reader.ready()) {
                sink.idle();
            }
        }
        finishLine(sink);
    }

    static ClientException mistake(long number, String problem) {
        return new ClientException("Line " + number + " " + problem);
    }

    private void append(char next) {
        if (next == 0) {
            throw mistake(
                    number,
                    "has a zero byte, so it is not " + charset
                            + " text. For UTF-16 without a byte-order mark, give --charset UTF-16LE");
        }
        if (line.length() == maxBytes) {
            throw tooLong();
        }
        // Concatenated files have a byte-order mark at the start of each.
        if (next != ByteOrderMark.UTF_BOM || !line.isEmpty()) {
            line.append(next);
        }
    }

    private void finishLine(Sink sink) {
        String text = line.toString();
        line.setLength(0);
        if (!text.isBlank()) {
            sink.accept(number, encode(text));
        }
        number++;
    }

    private ByteBuffer encode(String text) {
        try {
            ByteBuffer bytes = utf8.encode(CharBuffer.wrap(text.toCharArray()));
            if (bytes.remaining() > maxBytes) {
                throw tooLong();
            }
            return bytes;
        } catch (CharacterCodingException e) {
            throw mistake(number, "is not " + charset + " text. Name its encoding, as in --charset windows-1252");
        }
    }

    private ClientException tooLong() {
        return mistake(number, "is longer than the " + maxBytes + " bytes that a record of this stream may have");
    }
}
