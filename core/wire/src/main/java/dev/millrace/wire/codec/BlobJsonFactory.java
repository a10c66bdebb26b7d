package dev.millrace.wire.codec;

import com.fasterxml.jackson.core.Base64Variant;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.io.IOContext;
import com.fasterxml.jackson.core.json.UTF8StreamJsonParser;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Base64;

/**
 * Jackson's JSON parser, with base64 handed to the JDK's vectorised decoder. Jackson's own goes byte by byte, which
 * would make it the largest cost of a PutRecords call.
 */
final class BlobJsonFactory extends JsonFactory {
    private static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final long EACH_BYTE = 0x0101010101010101L;
    private static final int STRIDE = 4 * Long.BYTES;

    @Override
    protected JsonParser _createParser(byte[] bytes, int offset, int length, IOContext context) {
        return new UTF8StreamJsonParser(
                context,
                _parserFeatures,
                null,
                _objectCodec,
                _byteSymbolCanonicalizer.makeChild(_factoryFeatures),
                bytes,
                offset,
                offset + length,
                0,
                false) {

            @Override
            public byte[] getBinaryValue(Base64Variant variant) throws IOException {
                // While a string is incomplete, the parser is just after its opening quote.
                int closingQuote = _tokenIncomplete ? findQuote(bytes, _inputPtr, _inputEnd) : -1;
                if (closingQuote >= 0 && (closingQuote - _inputPtr) % 4 == 0) {
                    try {
                        ByteBuffer text = ByteBuffer.wrap(bytes, _inputPtr, closingQuote - _inputPtr);
                        byte[] blob = Base64.getDecoder().decode(text).array();
                        _inputPtr = closingQuote + 1;
                        _tokenIncomplete = false;
                        return blob;
                    } catch (IllegalArgumentException escapedOrInvalid) {
                        // Falls back to Jackson, which reads escapes such as "\/" and reports any other error.
                    }
                }
                return super.getBinaryValue(variant);
            }
        };
    }

    /** Returns the index of the first quote, or -1. Netty's indexOf is several times slower on an array. */
    private static int findQuote(byte[] bytes, int from, int end) {
        int at = from;
        while (at <= end - STRIDE
                && (quotes(bytes, at) | quotes(bytes, at + 8) | quotes(bytes, at + 16) | quotes(bytes, at + 24)) == 0) {
            at += STRIDE;
        }
        while (at < end && bytes[at] != '"') {
            at++;
        }
        return at < end ? at : -1;
    }

    /**
     * Returns zero unless one of the eight bytes is a quote. The XOR turns quotes into zero bytes, and only a zero byte
     * borrows.
     */
    private static long quotes(byte[] bytes, int at) {
        long word = (long) WORDS.get(bytes, at) ^ ('"' * EACH_BYTE);
        return (word - EACH_BYTE) & ~word & (EACH_BYTE << 7);
    }
}
