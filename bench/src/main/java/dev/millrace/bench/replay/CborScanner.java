package dev.millrace.bench.replay;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.dataformat.cbor.CBORFactory;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.OutputStream;

/** CBOR gives each value's length first, so Jackson passes over the data without looking at it. */
final class CborScanner implements ReplyScanner {
    private final CBORFactory cbor = new CBORFactory();
    private final OutputStream nowhere = OutputStream.nullOutputStream();
    private final ByteBuf body = Unpooled.buffer();
    private int status;

    @Override
    public void begin(int status) {
        this.status = status;
        body.clear();
    }

    @Override
    public void scan(ByteBuf piece) {
        body.writeBytes(piece);
    }

    @Override
    public Reply finish() {
        Reply reply = new Reply(status);
        try (JsonParser parser = cbor.createParser(body.array(), body.arrayOffset(), body.writerIndex())) {
            if (parser.nextToken() == JsonToken.START_OBJECT) {
                readMembers(parser, reply);
                reply.markWellFormed();
            }
            return reply;
        } catch (IOException malformed) {
            // A proxy's error page is no CBOR, yet its status still counts.
            return new Reply(status);
        }
    }

    private void readMembers(JsonParser parser, Reply reply) throws IOException {
        while (parser.nextToken() == JsonToken.FIELD_NAME) {
            Member member = Member.named(parser.currentName());
            JsonToken value = parser.nextToken();
            if (member == Member.RECORDS && value == JsonToken.START_ARRAY) {
                while (parser.nextToken() == JsonToken.START_OBJECT) {
                    readEntry(parser, reply);
                }
            } else if (value == JsonToken.VALUE_STRING || value == JsonToken.VALUE_NUMBER_INT) {
                reply.addMember(member, parser.getText());
            } else {
                parser.skipChildren();
            }
        }
    }

    private void readEntry(JsonParser parser, Reply reply) throws IOException {
        reply.addEntry();
        while (parser.nextToken() == JsonToken.FIELD_NAME) {
            Member member = Member.named(parser.currentName());
            JsonToken value = parser.nextToken();
            if (member == Member.DATA) {
                reply.addEntryData(parser.readBinaryValue(nowhere));
            } else if (member == Member.ERROR_CODE && value == JsonToken.VALUE_STRING) {
                reply.addEntryError(parser.getText());
            } else {
                parser.skipChildren();
            }
        }
    }
}
