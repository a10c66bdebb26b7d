package dev.millrace.firehose.processing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.millrace.base.json.Jackson;
import dev.millrace.firehose.model.FirehoseErrors;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The RecordDeAggregation processor. A record that it cannot split, or that has too many parts, passes on whole.
 *
 * @param delimiter null for JSON. It and the records are read as Latin-1, so character indexes equal byte indexes
 */
record Deaggregator(@Nullable Pattern delimiter) {
    private static final int MAX_PARTS = 500;

    static Deaggregator of(Parameters given) {
        if (given.choice("SubRecordType", "JSON", "DELIMITED").equals("JSON")) {
            FirehoseErrors.require(
                    !given.has("Delimiter"), "Delimiter can only be used when SubRecordType is DELIMITED.");
            return new Deaggregator(null);
        }
        try {
            byte[] bytes = Base64.getDecoder().decode(given.text("Delimiter").strip());
            return new Deaggregator(Pattern.compile(new String(bytes, ISO_8859_1), Pattern.LITERAL));
        } catch (IllegalArgumentException e) {
            throw FirehoseErrors.invalid("Delimiter must be in base64, such as Cg== for a line feed.");
        }
    }

    List<ByteBuffer> split(ByteBuffer record) {
        String text =
                new String(record.array(), record.arrayOffset() + record.position(), record.remaining(), ISO_8859_1);
        ByteBuffer bytes = record.slice();
        List<ByteBuffer> parts = delimiter == null ? objectsOf(text, bytes) : between(delimiter.matcher(text), bytes);
        return parts.isEmpty() || parts.size() > MAX_PARTS ? List.of(record) : parts;
    }

    private static List<ByteBuffer> between(Matcher delimiters, ByteBuffer bytes) {
        List<ByteBuffer> parts = new ArrayList<>();
        for (int start = 0; start < bytes.limit() && parts.size() <= MAX_PARTS; ) {
            boolean found = delimiters.find();
            int end = found ? delimiters.start() : bytes.limit();
            if (end > start) {
                parts.add(bytes.slice(start, end - start));
            }
            start = found ? delimiters.end() : end;
        }
        return parts;
    }

    private static List<ByteBuffer> objectsOf(String text, ByteBuffer bytes) {
        List<ByteBuffer> parts = new ArrayList<>();
        int skipped = text.startsWith("\u00ef\u00bb\u00bf") ? 3 : 0;
        try (JsonParser parser =
                Jackson.RECORD_FACTORY.createParser(text.substring(skipped).toCharArray())) {
            for (JsonToken token; parts.size() <= MAX_PARTS && (token = parser.nextToken()) != null; ) {
                if (token != JsonToken.START_OBJECT) {
                    return List.of();
                }
                int start = (int) parser.currentTokenLocation().getCharOffset();
                int end = (int) parser.skipChildren().currentLocation().getCharOffset();
                parts.add(bytes.slice(skipped + start, end - start));
            }
            return parts;
        } catch (IOException notJson) {
            return List.of();
        }
    }
}
