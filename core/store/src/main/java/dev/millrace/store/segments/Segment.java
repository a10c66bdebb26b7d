package dev.millrace.store.segments;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * One stretch of a log: a data file of commits and, once it is finished, an index file.
 *
 * <p>A record's position is its segment's number above {@value #OFFSET_BITS} bits that hold its chunk's offset in the
 * data file plus its rank in the chunk. So a position leads to its file with no table, and a new segment never repeats
 * a position, whatever a crash did to the last one.
 */
final class Segment {
    static final int OFFSET_BITS = 30;
    static final int MAX_OFFSET = (1 << OFFSET_BITS) - 1;

    /** No record arrives this long after its segment's start, which bounds how long expired records hold space. */
    static final long MAX_AGE_MILLIS = Duration.ofHours(1).toMillis();

    private static final Pattern FILE_NAME = Pattern.compile("(\\d{10})-(\\d{15})\\.(data|index)");

    private final LogDirectory directory;
    private final long number;
    private final long startMillis;

    // Set while there is no usable index file: before the segment is finished, or after damage.
    private volatile @Nullable MemoryIndex memoryIndex;

    // Set before the files go, so that a reader can tell trimming from loss.
    private volatile boolean trimmed;

    /** No record of this segment arrived before {@code startMillis}, and none of an earlier segment after it. */
    Segment(LogDirectory directory, long number, long startMillis) {
        this.directory = directory;
        this.number = number;
        this.startMillis = startMillis;
    }

    static Optional<Segment> ofFile(LogDirectory directory, String name) {
        Matcher parts = FILE_NAME.matcher(name);
        return parts.matches()
                ? Optional.of(new Segment(directory, Long.parseLong(parts.group(1)), Long.parseLong(parts.group(2))))
                : Optional.empty();
    }

    long number() {
        return number;
    }

    long startMillis() {
        return startMillis;
    }

    long position(int offset) {
        return (number << OFFSET_BITS) + offset;
    }

    /** Returns the position at which the next segment starts. */
    long endPosition() {
        return (number + 1) << OFFSET_BITS;
    }

    /** Returns the offset in this segment that is nearest to a position. */
    int offsetOf(long position) {
        return (int) Math.max(0, Math.min(MAX_OFFSET, position - position(0)));
    }

    Path dataFile() {
        return file("data");
    }

    Path indexFile() {
        return file("index");
    }

    private Path file(String extension) {
        return directory.path().resolve(padded(number, 10) + "-" + padded(startMillis, 15) + "." + extension);
    }

    private static String padded(long value, int width) {
        String digits = Long.toString(value);
        return "0".repeat(width - digits.length()) + digits;
    }

    /** Starts the checksum of the bytes at an offset. The same bytes at any other place have another checksum. */
    CRC32C checksumAt(int offset) {
        CRC32C checksum = new CRC32C();
        checksum.update(ByteBuffer.allocate(16)
                .putLong(directory.log().value().getLeastSignificantBits())
                .putLong(position(offset))
                .array());
        return checksum;
    }

    @Nullable
    MemoryIndex memoryIndex() {
        return memoryIndex;
    }

    void useMemoryIndex(@Nullable MemoryIndex index) {
        memoryIndex = index;
    }

    boolean isTrimmed() {
        return trimmed;
    }

    /** Waits for a rebuild of the index, which holds the same lock. */
    synchronized void markTrimmed() {
        trimmed = true;
    }
}
