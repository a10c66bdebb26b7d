package dev.millrace.base.disk;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Random;

/** A file's bytes twice over: as the page cache shows them, and as the device holds them. */
final class FileInode implements Inode {
    static final int SECTOR_BYTES = 512;

    // How much of one write-back arrives. Both extremes matter, and chance alone would seldom give them.
    private static final double[] SURVIVAL_RATES = {0, 0.5, 0.95, 1};

    // Both have the same length, a whole number of sectors. The cache is zero from the file's size on.
    private byte[] cache = new byte[0];
    private byte[] device = new byte[0];

    private final BitSet dirtySectors = new BitSet();
    private final BitSet badSectors = new BitSet();
    private int size;
    private int durableSize;

    int size() {
        return size;
    }

    void read(ByteBuffer into, int offset) {
        if (offset < size) {
            into.put(cache, offset, Math.min(into.remaining(), size - offset));
        }
    }

    /** Shows dirty sectors too, because the kernel writes them back before a direct read. */
    void readDirect(ByteBuffer into, int offset) {
        for (int at = offset; at < size && into.hasRemaining(); at += SECTOR_BYTES) {
            into.put(dirtySectors.get(at / SECTOR_BYTES) ? cache : device, at, Math.min(SECTOR_BYTES, size - at));
        }
    }

    void write(ByteBuffer from, int offset, int length) {
        if (length == 0) {
            return;
        }
        int end = offset + length;
        if (end > cache.length) {
            int capacity = Math.max(2 * cache.length, sectorsFor(end) * SECTOR_BYTES);
            cache = Arrays.copyOf(cache, capacity);
            device = Arrays.copyOf(device, capacity);
        }
        from.get(cache, offset, length);
        dirtySectors.set(Math.min(size, offset) / SECTOR_BYTES, sectorsFor(end));
        size = Math.max(size, end);
    }

    void truncate(int newSize, Random random) {
        if (newSize < size) {
            // These may have reached the device already, and they come back if the new size is lost.
            writeBackUnreliably(sectorsFor(newSize), random);
            Arrays.fill(cache, newSize, size, (byte) 0);
            size = newSize;
        }
    }

    void sync() {
        dirtySectors.stream().forEach(this::writeBack);
        dirtySectors.clear();
        Arrays.fill(device, size, device.length, (byte) 0);
        durableSize = size;
    }

    /** As on Linux, the sectors count as clean afterwards, whether or not they reached the device. */
    void failSync(Random random) {
        writeBackUnreliably(0, random);
    }

    @Override
    public void losePower(Random random) {
        writeBackUnreliably(0, random);
        int partlyGrown = durableSize + random.nextInt(Math.max(0, size - durableSize) + 1);
        size = switch (random.nextInt(4)) {
            case 0 -> durableSize;
            case 1 -> partlyGrown;
            default -> size;
        };
        sync();
        cache = device.clone();
    }

    void spoilSector(int offset) {
        badSectors.set(offset / SECTOR_BYTES);
    }

    boolean hasBadSector(int offset, int length) {
        return !badSectors
                .get(offset / SECTOR_BYTES, sectorsFor(offset + length))
                .isEmpty();
    }

    void flipByte(int offset) {
        cache[offset] = (byte) ~cache[offset];
        device[offset] = (byte) ~device[offset];
    }

    private void writeBackUnreliably(int firstSector, Random random) {
        double survivalRate = SURVIVAL_RATES[random.nextInt(SURVIVAL_RATES.length)];
        dirtySectors.stream().filter(sector -> sector >= firstSector).forEach(sector -> {
            if (random.nextDouble() < survivalRate) {
                writeBack(sector);
            } else if (random.nextBoolean()) {
                byte[] noise = new byte[SECTOR_BYTES];
                random.nextBytes(noise);
                System.arraycopy(noise, 0, device, sector * SECTOR_BYTES, SECTOR_BYTES);
            }
        });
        dirtySectors.clear(firstSector, Integer.MAX_VALUE);
    }

    private void writeBack(int sector) {
        System.arraycopy(cache, sector * SECTOR_BYTES, device, sector * SECTOR_BYTES, SECTOR_BYTES);
    }

    private static int sectorsFor(int bytes) {
        return (bytes + SECTOR_BYTES - 1) / SECTOR_BYTES;
    }
}
