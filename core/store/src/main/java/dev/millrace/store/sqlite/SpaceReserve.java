package dev.millrace.store.sqlite;

import static java.util.Objects.requireNonNull;

import dev.millrace.base.PrivateFiles;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A file that holds a little space back for when the disk is full. Deleting a stream or shortening its retention frees
 * space, but first needs some.
 */
final class SpaceReserve {
    private static final Logger LOG = LoggerFactory.getLogger(SpaceReserve.class);
    private static final int BYTES = 1 << 20;

    private static final int STEP_BYTES = 32 << 10;

    private final Path file;
    private boolean held;

    SpaceReserve(Path file) {
        this.file = file;
        this.held = file.toFile().length() == BYTES;
    }

    /** Reserves the space, if the disk has plenty. */
    void replenish() {
        if (held || requireNonNull(file.getParent()).toFile().getUsableSpace() < 2L * BYTES) {
            return;
        }
        try {
            PrivateFiles.createFile(file);
            Files.write(file, new byte[BYTES]);
            held = true;
        } catch (IOException e) {
            LOG.debug("Cannot write {}", file, e);
        }
    }

    /**
     * Frees part of the reserve, and returns whether any was left. It frees only a little, because appends soon take
     * what is left over.
     */
    boolean spendSome() {
        held = false;
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
            long size = channel.size();
            channel.truncate(Math.max(0, size - STEP_BYTES));
            return size > 0;
        } catch (IOException e) {
            LOG.debug("Cannot shorten {}", file, e);
            return false;
        }
    }
}
