package dev.millrace.store.segments;

import dev.millrace.base.disk.Disk;
import dev.millrace.base.disk.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.Optional;
import java.util.Set;
import java.util.zip.CRC32C;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The shards of a log that take no more records. It never changes.
 *
 * <pre>
 * file: magic "MRS", version u8, checksum u32 of the rest, then a bit for each shard, from the low bit of the first byte
 * </pre>
 */
final class Seals {
    private static final Logger LOG = LoggerFactory.getLogger(Seals.class);
    private static final String FILE_NAME = "sealed";
    private static final int MAGIC_AND_VERSION = 0x4d525301;
    private static final int HEADER_BYTES = 8;

    private final BitSet shards;

    private Seals(BitSet shards) {
        this.shards = shards;
    }

    /** Damage must not keep the records from being read, and a seal only fences writers that a restart has ended. */
    static Seals read(LogDirectory directory) throws IOException {
        return load(directory).orElseGet(() -> {
            LOG.error("{} is damaged, and is ignored", fileIn(directory));
            return new Seals(new BitSet());
        });
    }

    /** Returns nothing if the file is damaged. */
    static Optional<Seals> load(LogDirectory directory) throws IOException {
        try (DiskFile file = directory.disk().open(fileIn(directory), Disk.Mode.READ)) {
            ByteBuffer bytes = ByteBuffer.allocate(Math.toIntExact(Math.max(HEADER_BYTES, file.size())));
            boolean intact = file.tryRead(bytes, 0)
                    && bytes.getInt(0) == MAGIC_AND_VERSION
                    && bytes.getInt(4) == checksum(bytes);
            return intact ? Optional.of(new Seals(BitSet.valueOf(bytes.position(HEADER_BYTES)))) : Optional.empty();
        } catch (NoSuchFileException neverSealed) {
            return Optional.of(new Seals(new BitSet()));
        }
    }

    static Path fileIn(LogDirectory directory) {
        return directory.path().resolve(FILE_NAME);
    }

    void write(LogDirectory directory) throws IOException {
        byte[] bits = shards.toByteArray();
        ByteBuffer bytes = ByteBuffer.allocate(HEADER_BYTES + bits.length)
                .putInt(MAGIC_AND_VERSION)
                .putInt(0)
                .put(bits);
        directory
                .disk()
                .replace(fileIn(directory), bytes.putInt(4, checksum(bytes)).flip());
    }

    boolean contains(int shard) {
        return shards.get(shard);
    }

    Seals with(Set<Integer> more) {
        BitSet all = (BitSet) shards.clone();
        more.forEach(all::set);
        return new Seals(all);
    }

    private static int checksum(ByteBuffer file) {
        CRC32C checksum = new CRC32C();
        checksum.update(file.slice(HEADER_BYTES, file.capacity() - HEADER_BYTES));
        return (int) checksum.getValue();
    }
}
