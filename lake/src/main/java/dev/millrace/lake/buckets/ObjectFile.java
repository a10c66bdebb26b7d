package dev.millrace.lake.buckets;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.access.keys.WrappedKey;
import dev.millrace.lake.DestinationException;
import dev.millrace.lake.Digests;
import dev.millrace.store.StoreException;
import dev.millrace.store.disk.Disk;
import dev.millrace.store.disk.DiskFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/**
 * The open file of a local object. That of a plain object holds its content and nothing else. An encrypted one is:
 *
 * <pre>
 * signature  "MRCRYPT1" (8), SHA-256 of s3://BUCKET/KEY in lower case (32)
 * length     of the next field (4)
 * data key   wrapped, with the name of its master key
 * blocks     see {@link BlockCipher}
 * </pre>
 *
 * <p>The wrapped key is in the same file as the content, so no crash can part them. The signature holds the object's name,
 * so a copy of the file under another name is plain data. Plain content that starts with its own signature is stored
 * behind a header of length 0, which tells it from an encrypted object.
 *
 * @param start where the content or its first block begins
 * @param size of the content
 */
public record ObjectFile(ObjectId id, DiskFile file, long start, long size) implements Closeable {
    static final int SIGNATURE_BYTES = 40;

    private static final int FIXED_BYTES = SIGNATURE_BYTES + Integer.BYTES;
    private static final int MAX_KEY_BYTES = 16 << 10;

    /** It takes no key to learn an object's size. */
    static ObjectFile open(Disk disk, Path path, ObjectId id) throws IOException {
        DiskFile file = disk.open(path, Disk.Mode.READ);
        try {
            long length = file.size();
            ByteBuffer fixed = ByteBuffer.allocate(FIXED_BYTES);
            file.read(fixed, 0);
            if (fixed.hasRemaining()
                    || !Arrays.equals(Arrays.copyOf(fixed.array(), SIGNATURE_BYTES), signatureOf(id))) {
                return new ObjectFile(id, file, 0, length);
            }
            long start = FIXED_BYTES + Integer.toUnsignedLong(fixed.getInt(SIGNATURE_BYTES));
            return new ObjectFile(
                    id, file, start, start == FIXED_BYTES ? length - start : BlockCipher.contentBytes(length - start));
        } catch (IOException e) {
            file.close();
            throw e;
        }
    }

    /** Whether a file of this size can have a header. */
    static boolean mayHaveHeader(long length) {
        return length >= FIXED_BYTES;
    }

    /** The case is ignored because some file systems ignore it. */
    static byte[] hashOf(ObjectId id) {
        return Digests.named("SHA-256")
                .digest(id.toString().toLowerCase(Locale.ROOT).getBytes(UTF_8));
    }

    static byte[] signatureOf(ObjectId id) {
        return ByteBuffer.allocate(SIGNATURE_BYTES)
                .put("MRCRYPT1".getBytes(US_ASCII))
                .put(hashOf(id))
                .array();
    }

    /** {@code dataKey} is empty for plain content. */
    static byte[] headerOf(ObjectId id, byte[] dataKey) {
        return ByteBuffer.allocate(FIXED_BYTES + dataKey.length)
                .put(signatureOf(id))
                .putInt(dataKey.length)
                .put(dataKey)
                .array();
    }

    /** Returns the wrapped data key, unless the object is plain. */
    Optional<WrappedKey> dataKey() throws IOException {
        if (start <= FIXED_BYTES) {
            return Optional.empty();
        }
        if (start - FIXED_BYTES > MAX_KEY_BYTES) {
            throw damaged();
        }
        ByteBuffer bytes = ByteBuffer.allocate((int) start - FIXED_BYTES);
        file.read(bytes, FIXED_BYTES);
        try {
            return Optional.of(ObjectKeys.FORMAT.parse("an object's data key", bytes.array()));
        } catch (StoreException e) {
            throw new DestinationException("Cannot read the data key of an object in the bucket " + id.bucket(), e);
        }
    }

    /** Records may choose an object's key, so the message names only the bucket. */
    IOException damaged() {
        return new DestinationException("An encrypted object in the bucket " + id.bucket() + " is damaged");
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
