package dev.millrace.streams.aggregation;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.protobuf.CodedInputStream;
import dev.millrace.base.Digests;
import dev.millrace.streams.sharding.KeyRange;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.BitSet;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The KPL's format for many user records in one Kinesis record.
 *
 * <pre>
 * F3 89 9A C2, a protocol buffer, and the MD5 of that buffer
 * buffer: 1 = partition key (repeated), 2 = explicit hash key (repeated), 3 = record (repeated)
 * record: 1 = index of its partition key, 2 = index of its hash key, 3 = data, 4 = tags
 * </pre>
 */
public final class Aggregate {
    private static final int MAGIC = 0xf3899ac2;
    private static final int DIGEST_BYTES = 16;
    private static final Pattern HASH_KEY = Pattern.compile("\\d{1,39}");

    // A field's number, and its wire type: 0 for a number, 2 for bytes.
    private static final int KEY_TAG = 1 << 3 | 2;
    private static final int HASH_KEY_TAG = 2 << 3 | 2;
    private static final int RECORD_TAG = 3 << 3 | 2;
    private static final int KEY_INDEX_TAG = 1 << 3;
    private static final int HASH_KEY_INDEX_TAG = 2 << 3;
    private static final int DATA_TAG = 3 << 3 | 2;

    // Each user record may become a dead letter, so a record with half a million empty ones is not treated as an
    // aggregate.
    private static final int FEW_RECORDS = 10;
    private static final int MIN_MEAN_RECORD_BYTES = 7;
    // A visitor gets the key again for each user record. So a key that is longer than a producer allows may not be
    // shared by many records.
    private static final int LONGEST_PROPER_KEY_BYTES = 1024;
    private static final long MAX_EXCESS_KEY_BYTES = 16 << 20;

    private final ByteBuffer message;
    private final Table keys = new Table();
    private final Table hashKeys = new Table();
    private long highestKeyIndex;
    private int count;

    /** Receives user records. The buffers are views of the aggregate. */
    public interface Visitor {
        void visit(int subSequenceNumber, ByteBuffer key, ByteBuffer data);
    }

    private interface Keys {
        void accept(int start, int length) throws IOException;
    }

    private interface Entries {
        /** {@code hashKeyIndex} is negative if the record has no explicit hash key. */
        void accept(long keyIndex, long hashKeyIndex, ByteBuffer data) throws IOException;
    }

    /** Keys, by where they are in the message. A buffer for each would take 30 times the size of an empty one. */
    private final class Table {
        private int[] startsAndLengths = new int[16];
        private int size;
        private int longest;

        void add(int start, int length) throws IOException {
            if (keys.size + hashKeys.size == mostEntries() + FEW_RECORDS) {
                throw new IOException("More keys than the records could use");
            }
            if (2 * size == startsAndLengths.length) {
                startsAndLengths = Arrays.copyOf(startsAndLengths, 4 * size);
            }
            startsAndLengths[2 * size] = start;
            startsAndLengths[2 * size++ + 1] = length;
            longest = Math.max(longest, length);
        }

        ByteBuffer get(int index) {
            return message.slice(startsAndLengths[2 * index], startsAndLengths[2 * index + 1]);
        }

        BitSet indexesOf(Predicate<ByteBuffer> chosen) {
            BitSet indexes = new BitSet();
            IntStream.range(0, size).filter(index -> chosen.test(get(index))).forEach(indexes::set);
            return indexes;
        }
    }

    private Aggregate(ByteBuffer message) {
        this.message = message;
    }

    /** Returns null for anything but a well-formed aggregate with records. As in the KCL, that is a plain record. */
    public static @Nullable Aggregate parse(ByteBuffer data) {
        int length = data.remaining() - Integer.BYTES - DIGEST_BYTES;
        if (length <= 0 || data.getInt(data.position()) != MAGIC) {
            return null;
        }
        Aggregate aggregate = new Aggregate(data.slice(data.position() + Integer.BYTES, length));
        ByteBuffer digest = data.slice(data.limit() - DIGEST_BYTES, DIGEST_BYTES);
        return digest.equals(md5(aggregate.message)) && aggregate.check() ? aggregate : null;
    }

    public void forEach(Visitor visitor) {
        forEach((keyIndex, hashKeyIndex) -> true, visitor);
    }

    /** Visits only the user records whose hash key, explicit or not, is in a range. They keep their numbers. */
    public void forEachIn(KeyRange range, Visitor visitor) {
        // Many records may share one long key.
        BitSet keysIn = keys.indexesOf(key -> range.contains(new BigInteger(1, md5(key).array())));
        BitSet hashKeysIn = hashKeys.indexesOf(key -> {
            String digits = US_ASCII.decode(key.duplicate()).toString();
            return HASH_KEY.matcher(digits).matches() && range.contains(new BigInteger(digits));
        });
        forEach(
                (keyIndex, hashKeyIndex) -> (hashKeyIndex < 0 || hashKeyIndex >= hashKeys.size)
                        ? keysIn.get(keyIndex.intValue())
                        : hashKeysIn.get(hashKeyIndex.intValue()),
                visitor);
    }

    private void forEach(BiPredicate<Long, Long> chosen, Visitor visitor) {
        AtomicInteger ranks = new AtomicInteger();
        try {
            walk((start, length) -> {}, (start, length) -> {}, (keyIndex, hashKeyIndex, data) -> {
                int rank = ranks.getAndIncrement();
                if (chosen.test(keyIndex, hashKeyIndex)) {
                    visitor.visit(rank, keys.get((int) keyIndex), data);
                }
            });
        } catch (IOException e) {
            throw new IllegalStateException("The aggregate was checked", e);
        }
    }

    private boolean check() {
        try {
            walk(keys::add, hashKeys::add, (keyIndex, hashKeyIndex, data) -> {
                count++;
                highestKeyIndex = Math.max(highestKeyIndex, keyIndex < 0 ? Long.MAX_VALUE : keyIndex);
            });
            return count > 0
                    && count <= mostEntries()
                    && highestKeyIndex < keys.size
                    && (long) count * (keys.longest - LONGEST_PROPER_KEY_BYTES) <= MAX_EXCESS_KEY_BYTES;
        } catch (IOException malformed) {
            return false;
        }
    }

    private int mostEntries() {
        return Math.max(FEW_RECORDS, message.remaining() / MIN_MEAN_RECORD_BYTES);
    }

    private void walk(Keys onKey, Keys onHashKey, Entries entries) throws IOException {
        CodedInputStream in = CodedInputStream.newInstance(message.duplicate());
        for (int tag; (tag = in.readTag()) != 0; ) {
            switch (tag) {
                case KEY_TAG -> readKey(in, onKey);
                case HASH_KEY_TAG -> readKey(in, onHashKey);
                case RECORD_TAG -> readRecord(in, entries);
                default -> in.skipField(tag);
            }
        }
    }

    private void readRecord(CodedInputStream in, Entries entries) throws IOException {
        int outerLimit = in.pushLimit(in.readRawVarint32());
        long keyIndex = 0;
        long hashKeyIndex = -1;
        ByteBuffer data = message.slice(0, 0);
        for (int tag; (tag = in.readTag()) != 0; ) {
            switch (tag) {
                case KEY_INDEX_TAG -> keyIndex = in.readUInt64();
                case HASH_KEY_INDEX_TAG -> hashKeyIndex = in.readUInt64();
                case DATA_TAG -> data = readBytes(in);
                default -> in.skipField(tag);
            }
        }
        in.popLimit(outerLimit);
        entries.accept(keyIndex, hashKeyIndex, data);
    }

    private static void readKey(CodedInputStream in, Keys table) throws IOException {
        int length = in.readRawVarint32();
        in.skipRawBytes(length);
        table.accept(in.getTotalBytesRead() - length, length);
    }

    private ByteBuffer readBytes(CodedInputStream in) throws IOException {
        int length = in.readRawVarint32();
        in.skipRawBytes(length);
        return message.slice(in.getTotalBytesRead() - length, length);
    }

    private static ByteBuffer md5(ByteBuffer bytes) {
        MessageDigest md5 = Digests.newMd5();
        md5.update(bytes.duplicate());
        return ByteBuffer.wrap(md5.digest());
    }
}
