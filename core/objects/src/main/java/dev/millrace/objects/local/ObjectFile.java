package dev.millrace.objects.local;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.base.DestinationException;
import dev.millrace.base.Digests;
import dev.millrace.base.disk.Disk;
import dev.millrace.base.disk.DiskFile;
import dev.millrace.objects.ObjectId;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/**
 * The open file of a local object. A plain object's file holds only its content. An encrypted object's file is:
 *
 * <pre>
 * mark       of encrypted files (16)
 * name hash  SHA-256 of s3://BUCKET/KEY in lower case (32)
 * length     of the next field (4)
 * data key   wrapped, with the name of its master key
 * blocks     see {@link BlockCipher}
 * mark       again (16)
 * </pre>
 *
 * <p>The wrapped key is in the same file as the content, so a crash cannot separate them. A mark at either end makes a
 * file count as encrypted, so damage to one end gives an error and never returns ciphertext as content. Plain content
 * that looks like such a file is stored with the mark of plain files appended.
 *
 * @param start where the first block begins, or 0 for a plain object
 * @param size of the content
 */
public record ObjectFile(ObjectId id, DiskFile file, long start, long size) implements Closeable {
    static final int MARK_BYTES = 16;
    // No text holds a mark by chance, since it is not valid UTF-8.
    static final byte[] ENCRYPTED_MARK = "\211MILLRACE-CRYPT\n".getBytes(ISO_8859_1);
    static final byte[] PLAIN_MARK = "\211MILLRACE-PLAIN\n".getBytes(ISO_8859_1);
    private static final int HASH_BYTES = 32;
    private static final int FIXED_BYTES = MARK_BYTES + HASH_BYTES + Integer.BYTES;
    private static final int MAX_KEY_BYTES = 16 << 10;

    /** Receives each file of {@link #forEachIn}. */
    public interface Visitor {
        void visit(Path path, ObjectFile file) throws IOException;
    }

    /** Opens every object under the root of local buckets in turn. It changes nothing, so it suits an offline check. */
    public static void forEachIn(Disk disk, Path root, Visitor visitor) throws IOException {
        DirectoryCache cache = new DirectoryCache(disk);
        for (String bucket : new Directories(disk, root).buckets().keySet()) {
            Listing listing = new Listing(disk, cache, root.resolve(bucket), new ObjectId(bucket, ""), "");
            for (ObjectId object; (object = listing.next()) != null; ) {
                Path path = root.resolve(bucket).resolve(object.key());
                try (ObjectFile file = open(disk, path, object)) {
                    visitor.visit(path, file);
                }
            }
        }
    }

    /**
     * Opens a file and computes the content's size, without a key. A damaged file opens too, so that it can be listed.
     */
    static ObjectFile open(Disk disk, Path path, ObjectId id) throws IOException {
        DiskFile file = disk.open(path, Disk.Mode.READ);
        try {
            long length = file.size();
            byte[] fixed = bytesAt(file, 0, FIXED_BYTES);
            byte[] last = lastBytesOf(file, length);
            if (Arrays.equals(last, PLAIN_MARK)) {
                return new ObjectFile(id, file, 0, length - MARK_BYTES);
            }
            if (!isMarked(Arrays.copyOf(fixed, MARK_BYTES), last)) {
                return new ObjectFile(id, file, 0, length);
            }
            long start =
                    FIXED_BYTES + Integer.toUnsignedLong(ByteBuffer.wrap(fixed).getInt(MARK_BYTES + HASH_BYTES));
            return new ObjectFile(id, file, start, BlockCipher.contentBytes(length - start - MARK_BYTES));
        } catch (IOException e) {
            file.close();
            throw e;
        }
    }

    /** Whether a file with these first and last bytes would be read as having a mark. */
    static boolean isMarked(byte[] first, byte[] last) {
        return Arrays.equals(first, ENCRYPTED_MARK)
                || Arrays.equals(last, ENCRYPTED_MARK)
                || Arrays.equals(last, PLAIN_MARK);
    }

    /** Hashes an object's name in lower case, because some file systems ignore case. */
    public static byte[] hashOf(ObjectId id) {
        return Digests.sha256(id.toString().toLowerCase(Locale.ROOT).getBytes(UTF_8));
    }

    static byte[] headerOf(ObjectId id, byte[] dataKey) {
        return ByteBuffer.allocate(FIXED_BYTES + dataKey.length)
                .put(ENCRYPTED_MARK)
                .put(hashOf(id))
                .putInt(dataKey.length)
                .put(dataKey)
                .array();
    }

    /** Returns the wrapped data key, unless the object is plain. Throws if the file is damaged outside its blocks. */
    public Optional<byte[]> wrappedKey() throws IOException {
        if (start == 0) {
            return Optional.empty();
        }
        if (start - FIXED_BYTES > MAX_KEY_BYTES) {
            throw damaged();
        }
        byte[] header = bytesAt(file, 0, (int) start);
        byte[] dataKey = Arrays.copyOfRange(header, FIXED_BYTES, header.length);
        if (!Arrays.equals(header, headerOf(id, dataKey))
                || !Arrays.equals(lastBytesOf(file, file.size()), ENCRYPTED_MARK)) {
            throw damaged();
        }
        return Optional.of(dataKey);
    }

    /** Returns the content from an offset on. Closing the stream closes this file, and so does a failure here. */
    public InputStream read(long offset, ObjectEncryption.Unwrapper unwrapper) throws IOException {
        try {
            byte[] wrapped = wrappedKey().orElse(null);
            return wrapped == null
                    ? new FileStream(file, offset, size)
                    : new DecryptingStream(this, unwrapper.unwrap(id, wrapped), offset);
        } catch (IOException | RuntimeException e) {
            close();
            throw e;
        }
    }

    private static byte[] lastBytesOf(DiskFile file, long length) throws IOException {
        return bytesAt(file, Math.max(0, length - MARK_BYTES), MARK_BYTES);
    }

    /** Bytes past the end of the file are read as zeros. */
    private static byte[] bytesAt(DiskFile file, long offset, int count) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(count);
        file.read(bytes, offset);
        return bytes.array();
    }

    /** Records may choose an object's key, so the message names only the bucket. */
    IOException damaged() {
        return new DestinationException(
                "An encrypted object in the bucket " + id.bucket() + " is damaged, or its file was moved by hand");
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
