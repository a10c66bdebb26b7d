package dev.millrace.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.base.json.Jackson;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.ThreadLocalRandom;

/** Gives each line its partition key. */
public interface PartitionKeys {
    int MAX_CHARACTERS = 256;

    /** Returns a line's key, or throws a {@link ClientException} if the line has none. */
    String of(long number, ByteBuffer line);

    /** Spreads lines evenly. Each key names the run and the line, so a reader can detect duplicates. */
    static PartitionKeys spread() {
        String run = Integer.toHexString(ThreadLocalRandom.current().nextInt()) + "-";
        return (number, line) -> run + number;
    }

    static PartitionKeys fixed(String key) {
        if (!fits(key)) {
            throw new IllegalArgumentException("--key must have 1 to " + MAX_CHARACTERS + " characters");
        }
        return (number, line) -> key;
    }

    /** {@code field} names a member of each line's JSON, or is a JSON Pointer. */
    static PartitionKeys inField(String field) {
        JsonPointer pointer = field.startsWith("/")
                ? JsonPointer.compile(field)
                : JsonPointer.empty().appendProperty(field);
        return (number, line) -> {
            JsonNode value;
            try {
                value = Jackson.singleValueReader()
                        .readTree(line.array(), line.arrayOffset() + line.position(), line.remaining())
                        .at(pointer);
            } catch (IOException e) {
                throw Lines.mistake(number, "is not JSON, which --key-field needs");
            }
            if (!value.isValueNode() || value.isNull() || !fits(value.asText())) {
                throw Lines.mistake(
                        number,
                        "has no '" + field + "' that is a number, or a text of 1 to " + MAX_CHARACTERS + " characters");
            }
            if (!UTF_8.newEncoder().canEncode(value.asText())) {
                throw Lines.mistake(number, "has half of a surrogate pair in its '" + field + "'");
            }
            return value.asText();
        };
    }

    private static boolean fits(String key) {
        return !key.isEmpty() && key.length() <= MAX_CHARACTERS;
    }
}
