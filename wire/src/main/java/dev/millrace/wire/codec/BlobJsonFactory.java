package dev.millrace.wire.codec;

import com.fasterxml.jackson.core.Base64Variant;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.io.IOContext;
import com.fasterxml.jackson.core.json.UTF8StreamJsonParser;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Base64;

/**
 * Jackson's JSON parser, with base64 handed to the JDK's vectorised decoder. Jackson's own goes byte by byte, which
 * would make it the largest cost of a PutRecords call.
 */
final class BlobJsonFactory extends JsonFactory {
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
            private final ByteBuf document = Unpooled.wrappedBuffer(bytes);

            @Override
            public byte[] getBinaryValue(Base64Variant variant) throws IOException {
                // While a string is incomplete, the parser stands just after its opening quote.
                int closingQuote = _tokenIncomplete ? document.indexOf(_inputPtr, _inputEnd, (byte) '"') : -1;
                if (closingQuote >= 0 && (closingQuote - _inputPtr) % 4 == 0) {
                    try {
                        ByteBuffer text = ByteBuffer.wrap(bytes, _inputPtr, closingQuote - _inputPtr);
                        byte[] blob = Base64.getDecoder().decode(text).array();
                        _inputPtr = closingQuote + 1;
                        _tokenIncomplete = false;
                        return blob;
                    } catch (IllegalArgumentException escapedOrInvalid) {
                        // Jackson reads escapes such as "\/", and words the error for anything else.
                    }
                }
                return super.getBinaryValue(variant);
            }
        };
    }
}
