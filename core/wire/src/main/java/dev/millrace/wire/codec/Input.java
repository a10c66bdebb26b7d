package dev.millrace.wire.codec;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.dataformat.cbor.CBORParser;
import dev.millrace.wire.AwsException;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Pulls typed values from a request in either encoding. It is always positioned at one value, which a {@code read}
 * method consumes. A value of the wrong type is a SerializationException.
 */
public final class Input {
    // Far beyond any real date, and small enough that no arithmetic on a timestamp overflows.
    private static final double MAX_EPOCH_SECONDS = 1e15;

    private static final int CBOR_STRING_REFERENCES_TAG = 256;

    private final JsonParser parser;
    private final Encoding encoding;

    Input(JsonParser parser, Encoding encoding) {
        this.parser = parser;
        this.encoding = encoding;
    }

    public void beginStructure() throws IOException {
        expect(JsonToken.START_OBJECT, "a structure");
        refuseStringReferences();
    }

    /** Moves to the next member's value and returns its name, or null at the end. A null member counts as absent. */
    public @Nullable String nextMember() throws IOException {
        for (String name; (name = parser.nextFieldName()) != null; ) {
            if (parser.nextToken() != JsonToken.VALUE_NULL) {
                return name;
            }
        }
        return null;
    }

    public void beginList() throws IOException {
        expect(JsonToken.START_ARRAY, "a list");
        refuseStringReferences();
    }

    /** Moves to the next element, or returns false at the end of the list. */
    public boolean nextElement() throws IOException {
        return parser.nextToken() != JsonToken.END_ARRAY;
    }

    public void skip() throws IOException {
        parser.skipChildren();
    }

    /** Writes the members of a structure, as they are, to one that is being written. Returns how many there were. */
    public int copyMembersTo(Output out) throws IOException {
        beginStructure();
        int count = 0;
        for (String name; (name = nextMember()) != null; count++) {
            out.name(name).copy(parser);
        }
        return count;
    }

    public String readString() throws IOException {
        expect(JsonToken.VALUE_STRING, "a string");
        return parser.getText();
    }

    public int readInt() throws IOException {
        expect(JsonToken.VALUE_NUMBER_INT, "an integer");
        return parser.getIntValue();
    }

    public long readLong() throws IOException {
        expect(JsonToken.VALUE_NUMBER_INT, "an integer");
        return parser.getLongValue();
    }

    public double readDouble() throws IOException {
        if (!parser.hasToken(JsonToken.VALUE_NUMBER_INT)) {
            expect(JsonToken.VALUE_NUMBER_FLOAT, "a number");
        }
        double value = parser.getDoubleValue();
        // CBOR can encode infinity and NaN, and a huge exponent overflows to infinity. The JSON in which requests are
        // stored can hold neither.
        if (!Double.isFinite(value)) {
            throw AwsException.serialization("The number at " + path() + " is out of range.");
        }
        return value;
    }

    public boolean readBoolean() throws IOException {
        if (!parser.hasToken(JsonToken.VALUE_FALSE)) {
            expect(JsonToken.VALUE_TRUE, "a boolean");
        }
        return parser.getBooleanValue();
    }

    public byte[] readBlob() throws IOException {
        if (encoding.isText()) {
            expect(JsonToken.VALUE_STRING, "a base64 string");
        } else {
            expect(JsonToken.VALUE_EMBEDDED_OBJECT, "a byte string");
        }
        return parser.getBinaryValue();
    }

    /** JSON counts seconds. CBOR counts whole milliseconds, tagged or not, although its own standard says seconds. */
    public Instant readTimestamp() throws IOException {
        // Unlike a BigDecimal, a double is safe from huge exponents.
        double seconds = encoding == Encoding.CBOR ? readLong() / 1000.0 : readDouble();
        if (Math.abs(seconds) > MAX_EPOCH_SECONDS) {
            throw AwsException.serialization("The timestamp at " + path() + " is out of range.");
        }
        if (encoding == Encoding.CBOR) {
            return Instant.ofEpochMilli(readLong());
        }
        // The shortest decimal that gives this double is the one that the client wrote.
        BigDecimal millis = BigDecimal.valueOf(seconds).movePointRight(3);
        return Instant.ofEpochMilli(millis.setScale(0, RoundingMode.FLOOR).longValue());
    }

    /** With string references, a small document could repeat one long string until it fills the heap. */
    private void refuseStringReferences() {
        if (parser instanceof CBORParser cbor && cbor.getCurrentTags().contains(CBOR_STRING_REFERENCES_TAG)) {
            throw AwsException.serialization("CBOR string references are not supported.");
        }
    }

    private void expect(JsonToken token, String expected) {
        if (!parser.hasToken(token)) {
            throw AwsException.serialization("Expected " + expected + " at " + path() + ".");
        }
    }

    private String path() {
        String pointer = parser.getParsingContext().pathAsPointer().toString();
        return pointer.isEmpty() ? "the top level" : "'" + pointer + "'";
    }
}
