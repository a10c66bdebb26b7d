package dev.millrace.store.kafka.nodes;

import dev.millrace.store.ValueFormat;
import dev.millrace.store.kafka.client.Framing;
import java.nio.ByteBuffer;
import java.util.UUID;

/**
 * A message from one node to the others.
 *
 * <pre>
 * version u8, kind u8, sender 16 bytes, id of the query 16 bytes, subject, body, public key
 * </pre>
 *
 * @param body a value in {@link ValueFormat}, or empty in the answer of a node that has none. An answer's is encrypted if it has a key
 * @param publicKey the sender's, for {@link AnswerCipher}. It is empty in a broadcast. The first release ends its messages before it and
 *     ignores it, so during an upgrade such a node asks and answers in clear
 */
@SuppressWarnings("ArrayRecordComponent") // Messages are not compared.
record Message(byte kind, UUID sender, UUID query, String subject, byte[] body, byte[] publicKey) {
    static final byte BROADCAST = 1;
    static final byte QUERY = 2;
    static final byte ANSWER = 3;

    byte[] encode() {
        return Framing.encode(out -> {
            out.writeByte(kind);
            Framing.writeId(sender, out);
            Framing.writeId(query, out);
            Framing.writeText(subject, out);
            Framing.writeBytes(body, out);
            Framing.writeBytes(publicKey, out);
        });
    }

    static Message decode(ByteBuffer in) {
        return new Message(
                in.get(),
                Framing.readId(in),
                Framing.readId(in),
                Framing.readText(in),
                Framing.readBytes(in),
                in.hasRemaining() ? Framing.readBytes(in) : new byte[0]);
    }
}
