package dev.millrace.streams.sharding;

import dev.millrace.base.Digests;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.MessageDigest;

/** A point in the 128-bit space that shards divide, as two unsigned halves. */
public record HashKey(long high, long low) implements Comparable<HashKey> {
    public static final BigInteger SPACE = BigInteger.ONE.shiftLeft(128);

    public static HashKey of(BigInteger value) {
        if (value.signum() < 0 || value.compareTo(SPACE) >= 0) {
            throw new IllegalArgumentException("Not a 128-bit number: " + value);
        }
        return new HashKey(value.shiftRight(64).longValue(), value.longValue());
    }

    @Override
    public int compareTo(HashKey other) {
        return high != other.high ? Long.compareUnsigned(high, other.high) : Long.compareUnsigned(low, other.low);
    }

    /** Hashes partition keys as AWS does, by MD5. Used by one thread at a time. */
    public static final class Hasher {
        private final MessageDigest md5 = Digests.newMd5();

        public HashKey hash(byte[] partitionKey) {
            ByteBuffer digest = ByteBuffer.wrap(md5.digest(partitionKey));
            return new HashKey(digest.getLong(), digest.getLong());
        }
    }
}
