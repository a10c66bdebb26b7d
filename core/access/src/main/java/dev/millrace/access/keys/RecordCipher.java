package dev.millrace.access.keys;

import dev.millrace.base.Gcm;
import dev.millrace.store.Entry;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import javax.crypto.SecretKey;

/**
 * Encrypts and decrypts the records of one shard at a time. One thread at a time uses it.
 *
 * <pre>
 * stored key:  none
 * stored data: count i64, AES-GCM of (key length u16, key, data), tag (16)
 * nonce:       shard i32, count i64
 * </pre>
 *
 * The shard is in the nonce, so a record that is moved to another shard does not open.
 */
final class RecordCipher {
    private static final int HEAD_BYTES = Long.BYTES + Short.BYTES;
    private static final byte[] NO_KEY = {};

    private final Gcm gcm = new Gcm();
    private final ByteBuffer nonce = ByteBuffer.allocate(Gcm.NONCE_BYTES);
    private ByteBuffer plain = ByteBuffer.allocate(0);

    List<Entry> seal(DataKeys.Writing key, List<Entry> entries) {
        List<Entry> sealed = new ArrayList<>(entries.size());
        long count = key.nonces().getAndAdd(entries.size());
        for (Entry entry : entries) {
            byte[] bytes = ByteBuffer.allocate(HEAD_BYTES + entry.size() + Gcm.TAG_BYTES)
                    .putLong(count)
                    .putShort((short) entry.key().length)
                    .put(entry.key())
                    .put(entry.data())
                    .array();
            gcm.seal(key.secret(), nonceOf(entry.shard(), count++), bytes, Long.BYTES);
            sealed.add(new Entry(entry.shard(), NO_KEY, bytes));
        }
        return sealed;
    }

    /**
     * Decrypts a record, or returns false if it fails authentication. {@link #key} and {@link #data} are valid until
     * the next call.
     */
    boolean open(SecretKey key, int shard, ByteBuffer stored) {
        if (stored.remaining() < HEAD_BYTES + Gcm.TAG_BYTES) {
            return false;
        }
        if (plain.capacity() < stored.remaining()) {
            plain = ByteBuffer.allocate(stored.remaining());
        }
        int start = stored.position();
        int length = gcm.open(
                key,
                nonceOf(shard, stored.getLong(start)),
                stored.slice(start + Long.BYTES, stored.remaining() - Long.BYTES),
                plain.array());
        plain.limit(Math.max(0, length));
        return length >= 0;
    }

    ByteBuffer key() {
        return plain.slice(Short.BYTES, keyLength());
    }

    ByteBuffer data() {
        int start = Short.BYTES + keyLength();
        return plain.slice(start, plain.limit() - start);
    }

    private int keyLength() {
        return Short.toUnsignedInt(plain.getShort(0));
    }

    private byte[] nonceOf(int shard, long count) {
        return nonce.putInt(0, shard).putLong(Integer.BYTES, count).array();
    }
}
