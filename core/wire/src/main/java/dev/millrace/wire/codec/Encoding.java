package dev.millrace.wire.codec;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.dataformat.cbor.CBORFactory;
import dev.millrace.wire.AwsException;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The encodings of AWS's JSON protocol. They carry the same document, and differ in blobs and timestamps. */
public enum Encoding {
    JSON("application/x-amz-json-1.1"),
    CBOR("application/x-amz-cbor-1.1"),
    JSON_1_0("application/x-amz-json-1.0"),
    /** Unlike the older CBOR, it counts time in seconds. */
    RPC_V2_CBOR("application/cbor");

    /** These limits bound a decoded document's memory by its size, and refuse bad documents early. */
    private static final StreamReadConstraints LIMITS = StreamReadConstraints.builder()
            .maxNestingDepth(64)
            .maxTokenCount(100_000)
            .maxStringLength(2 << 20)
            .maxNameLength(1 << 10)
            .maxNumberLength(100)
            .build();

    private static final JsonFactory JSON_FACTORY = limited(new BlobJsonFactory());
    private static final JsonFactory CBOR_FACTORY = limited(new CBORFactory());

    private final String contentType;

    Encoding(String contentType) {
        this.contentType = contentType;
    }

    private static JsonFactory limited(JsonFactory factory) {
        return factory.setStreamReadConstraints(LIMITS);
    }

    public static Optional<Encoding> ofContentType(@Nullable String header) {
        String type = header == null ? "" : header.split(";", 2)[0].strip();
        for (Encoding encoding : values()) {
            if (encoding.contentType.equalsIgnoreCase(type)) {
                return Optional.of(encoding);
            }
        }
        return Optional.empty();
    }

    public String contentType() {
        return contentType;
    }

    /**
     * Reads a whole document.
     *
     * @param body must be backed by an array
     * @throws AwsException if the document is malformed, or the decoder refuses it
     */
    public <T> T decode(ByteBuf body, Decoder<T> decoder) {
        int start = body.arrayOffset() + body.readerIndex();
        if (!isText()) {
            CborTags.requireFew(body.array(), start, start + body.readableBytes());
        }
        try (JsonParser parser = factory().createParser(body.array(), start, body.readableBytes())) {
            if (parser.nextToken() == null) {
                throw AwsException.serialization("The request body is empty.");
            }
            T value = decoder.decode(new Input(parser, this));
            if (parser.nextToken() != null) {
                throw AwsException.serialization("The request body goes on after the end of the document.");
            }
            return value;
        } catch (JacksonException e) {
            throw AwsException.serialization(
                    "Cannot read the request body as " + (isText() ? JSON : CBOR) + ": " + e.getOriginalMessage());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Writes a document whose top level is a structure with these members. */
    public void encode(OutputStream to, Members members) {
        try (JsonGenerator generator = factory().createGenerator(to)) {
            generator.writeStartObject();
            members.writeTo(new Output(generator, this));
            generator.writeEndObject();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private JsonFactory factory() {
        return isText() ? JSON_FACTORY : CBOR_FACTORY;
    }

    boolean isText() {
        return this == JSON || this == JSON_1_0;
    }
}
