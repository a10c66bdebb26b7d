package dev.millrace.s3;

import java.nio.ByteBuffer;
import java.util.stream.IntStream;

/** The default checksum of the AWS CLI and of the C++ SDK. The Java SDK has it only in a native library. */
final class Crc64Nvme {
    private static final long REVERSED_POLYNOMIAL = 0x9a6c9329ac4bc9b5L;
    private static final long[] TABLE =
            IntStream.range(0, 256).mapToLong(Crc64Nvme::remainder).toArray();

    private long crc = -1;

    void update(ByteBuffer bytes) {
        long value = crc;
        while (bytes.hasRemaining()) {
            value = TABLE[(int) (value ^ bytes.get()) & 0xff] ^ (value >>> 8);
        }
        crc = value;
    }

    byte[] finish() {
        return ByteBuffer.allocate(Long.BYTES).putLong(~crc).array();
    }

    private static long remainder(int value) {
        long crc = value;
        for (int bit = 0; bit < 8; bit++) {
            crc = (crc >>> 1) ^ (-(crc & 1) & REVERSED_POLYNOMIAL);
        }
        return crc;
    }
}
