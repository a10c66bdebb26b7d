package dev.millrace.store.kafka.nodes;

import dev.millrace.store.ValueFormat;
import dev.millrace.store.kafka.client.Framing;
import java.nio.ByteBuffer;
import java.util.UUID;

/**
 * What one node says to the others.
 *
 * <pre>
 * version u8, kind u8, sender 16 bytes, id of the question 16 bytes, subject, body
 * </pre>
 *
 * @param body a value in {@link ValueFormat}, or empty in the answer of a node that has none
 */
@SuppressWarnings("ArrayRecordComponent") // Messages are not compared.
record Message(byte kind, UUID sender, UUID question, String subject, byte[] body) {
    static final byte NEWS = 1;
    static final byte QUESTION = 2;
    static final byte ANSWER = 3;

    byte[] encode() {
        return Framing.encode(out -> {
            out.writeByte(kind);
            Framing.writeId(sender, out);
            Framing.writeId(question, out);
            Framing.writeText(subject, out);
            Framing.writeBytes(body, out);
        });
    }

    static Message decode(ByteBuffer in) {
        return new Message(
                in.get(), Framing.readId(in), Framing.readId(in), Framing.readText(in), Framing.readBytes(in));
    }
}
