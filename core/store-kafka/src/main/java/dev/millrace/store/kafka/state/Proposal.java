package dev.millrace.store.kafka.state;

import dev.millrace.store.Transaction;
import dev.millrace.store.kafka.client.Framing;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/**
 * A transaction in the state's partition. Whether it commits is decided as each node replays it.
 *
 * <pre>
 * version u8, id 16 bytes, condition count i32, (key, version i64)..., write count i32, (key, present u8, [value])...
 * </pre>
 */
record Proposal(UUID id, Transaction transaction) {
    byte[] encode() {
        return Framing.encode(out -> {
            Framing.writeId(id, out);
            out.writeInt(transaction.conditions().size());
            for (Map.Entry<String, Long> condition : transaction.conditions().entrySet()) {
                Framing.writeText(condition.getKey(), out);
                out.writeLong(condition.getValue());
            }
            out.writeInt(transaction.writes().size());
            for (Map.Entry<String, Optional<byte[]>> write :
                    transaction.writes().entrySet()) {
                Framing.writeText(write.getKey(), out);
                out.writeBoolean(write.getValue().isPresent());
                if (write.getValue().isPresent()) {
                    Framing.writeBytes(write.getValue().get(), out);
                }
            }
        });
    }

    static Proposal decode(ByteBuffer in) {
        UUID id = Framing.readId(in);
        Transaction transaction = new Transaction();
        for (int left = in.getInt(); left > 0; left--) {
            transaction.expect(Framing.readText(in), in.getLong());
        }
        for (int left = in.getInt(); left > 0; left--) {
            String key = Framing.readText(in);
            if (in.get() != 0) {
                transaction.put(key, Framing.readBytes(in));
            } else {
                transaction.delete(key);
            }
        }
        return new Proposal(id, transaction);
    }
}
