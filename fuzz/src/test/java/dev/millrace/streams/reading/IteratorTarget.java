package dev.millrace.streams.reading;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.base.Scope;
import dev.millrace.fuzz.Target;
import dev.millrace.store.LogId;
import dev.millrace.store.VolatileState;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.naming.Tokens;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/**
 * Shard iterators. The input is opened as an iterator, spliced into a real one, and signed as the content of one. Only
 * what the server signed opens, and it holds the cursor that was signed.
 */
public final class IteratorTarget implements Target {
    private static final Tokens.Kind KIND = Tokens.Kind.SHARD_ITERATOR;
    private static final Cursor CURSOR = new Cursor(
            new StreamArn(new Scope("000000000000", "us-east-1"), "orders"), new LogId(new UUID(1, 2)), 3, 1L << 30);

    private final Tokens tokens = new Tokens(new VolatileState(), InstantSource.fixed(Instant.EPOCH));
    private final String genuine = tokens.sign(KIND, CURSOR::writeTo);

    @Override
    public boolean accepts(byte[] input) {
        assertThat(open(new String(input, ISO_8859_1))).isEmpty();

        byte[] changed = genuine.getBytes(ISO_8859_1);
        for (int at = 0; at + 1 < input.length; at += 2) {
            changed[Byte.toUnsignedInt(input[at]) % changed.length] ^= input[at + 1];
        }
        String forged = new String(changed, ISO_8859_1);
        assertThat(open(forged)).isEqualTo(Optional.of(CURSOR).filter(cursor -> forged.equals(genuine)));

        String signed = tokens.sign(KIND, out -> out.write(input));
        assertThat(tokens.open(Tokens.Kind.SHARD_PAGE, signed, Cursor::readFrom))
                .isEmpty();
        Optional<Cursor> cursor = open(signed);
        cursor.ifPresent(
                read -> assertThat(open(tokens.sign(KIND, read::writeTo))).contains(read));
        return cursor.isPresent();
    }

    private Optional<Cursor> open(String iterator) {
        return tokens.open(KIND, iterator, Cursor::readFrom).map(Tokens.Opened::content);
    }

    @Override
    public List<byte[]> seeds() throws IOException {
        ByteArrayOutputStream content = new ByteArrayOutputStream();
        CURSOR.writeTo(new DataOutputStream(content));
        return List.of(content.toByteArray());
    }
}
