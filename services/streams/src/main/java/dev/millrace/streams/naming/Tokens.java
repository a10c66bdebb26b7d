package dev.millrace.streams.naming;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.millrace.store.Item;
import dev.millrace.store.State;
import dev.millrace.store.Transaction;
import dev.millrace.wire.AwsException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInput;
import java.io.DataInputStream;
import java.io.DataOutput;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.time.InstantSource;
import java.util.Arrays;
import java.util.Base64;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/**
 * Signs and opens shard iterators and page tokens. They hold all of their state, so they outlive a restart and work on
 * any node.
 *
 * <pre>
 * base64 of: version u8, kind u8, issued millis i64, nonce u32, content, first 16 bytes of the HMAC-SHA256 of all that
 * </pre>
 */
public final class Tokens {
    public static final long LIFE_MILLIS = 300_000;

    private static final String STATE_KEY = "server/token-key";
    private static final String ALGORITHM = "HmacSHA256";
    private static final int VERSION = 1;
    private static final int KEY_BYTES = 32;
    private static final int SIGNATURE_BYTES = 16;

    private final SecretKeySpec key;
    private final InstantSource clock;

    /** Keeps a token of one operation from being read as another's. */
    public enum Kind {
        SHARD_ITERATOR(1),
        STREAM_PAGE(2),
        SHARD_PAGE(3),
        CONSUMER_PAGE(4),
        CHANNEL_PAGE(5);

        private final int code;

        Kind(int code) {
            this.code = code;
        }
    }

    public interface ContentWriter {
        void writeTo(DataOutput out) throws IOException;
    }

    public interface ContentReader<T> {
        T readFrom(DataInput in) throws IOException;
    }

    public record Opened<T>(T content, long issuedMillis) {
        public boolean isExpiredAt(long nowMillis) {
            return nowMillis - issuedMillis > LIFE_MILLIS;
        }
    }

    public Tokens(State state, InstantSource clock) {
        if (state.get(STATE_KEY).isEmpty()) {
            byte[] versionAndKey = new byte[1 + KEY_BYTES];
            new SecureRandom().nextBytes(versionAndKey);
            versionAndKey[0] = VERSION;
            // If this commit fails, another node has just created the key.
            state.commit(new Transaction().expect(STATE_KEY, Item.ABSENT).put(STATE_KEY, versionAndKey));
        }
        this.key = new SecretKeySpec(state.get(STATE_KEY).orElseThrow().value(), 1, KEY_BYTES, ALGORITHM);
        this.clock = clock;
    }

    public String sign(Kind kind, ContentWriter content) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(128);
        try (DataOutputStream out = new DataOutputStream(bytes)) {
            out.writeByte(VERSION);
            out.writeByte(kind.code);
            out.writeLong(clock.millis());
            // As on AWS, no two replies carry the same iterator.
            out.writeInt(ThreadLocalRandom.current().nextInt());
            content.writeTo(out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return withSignature(bytes.toByteArray(), bytes.size());
    }

    /** Returns nothing for any text that this server did not issue as a token of this kind. */
    public <T> Optional<Opened<T>> open(Kind kind, String token, ContentReader<T> content) {
        byte[] bytes;
        try {
            bytes = Base64.getDecoder().decode(token);
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
        int length = bytes.length - SIGNATURE_BYTES;
        if (length < 2
                || !MessageDigest.isEqual(withSignature(bytes, length).getBytes(US_ASCII), token.getBytes(US_ASCII))
                || bytes[0] != VERSION
                || bytes[1] != kind.code) {
            return Optional.empty();
        }
        try (DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes, 2, length - 2))) {
            long issuedMillis = in.readLong();
            in.readInt();
            return Optional.of(new Opened<>(content.readFrom(in), issuedMillis));
        } catch (IOException | IllegalArgumentException unreadable) {
            // The key outlives a release, so another release may have signed content of another layout.
            return Optional.empty();
        }
    }

    /** Opens a NextToken, or throws AWS's error. */
    public <T> T openPage(Kind kind, String token, ContentReader<T> content) {
        Opened<T> opened = open(kind, token, content).orElseThrow(Tokens::invalidPage);
        if (opened.isExpiredAt(clock.millis())) {
            throw AwsException.client(
                    "ExpiredNextTokenException", "NextToken has expired. It is valid for 300 seconds.");
        }
        return opened.content();
    }

    public static AwsException invalidPage() {
        return KinesisErrors.invalidArgument("Invalid NextToken.");
    }

    private String withSignature(byte[] bytes, int length) {
        try {
            Mac mac = Mac.getInstance(ALGORITHM);
            mac.init(key);
            mac.update(bytes, 0, length);
            byte[] signed = Arrays.copyOf(bytes, length + SIGNATURE_BYTES);
            System.arraycopy(mac.doFinal(), 0, signed, length, SIGNATURE_BYTES);
            return Base64.getEncoder().encodeToString(signed);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("Every JDK has " + ALGORITHM, e);
        }
    }
}
