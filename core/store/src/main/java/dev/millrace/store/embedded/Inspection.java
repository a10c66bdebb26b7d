package dev.millrace.store.embedded;

import dev.millrace.store.LogId;
import dev.millrace.store.State;
import dev.millrace.store.StoreException;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What an offline check of a data directory has found. Its members are those of {@code millrace check --json}.
 *
 * @param items the number of items in the state
 * @param notes problems that a server repairs by itself
 */
public record Inspection(long records, long bytes, long items, List<Finding> damage, List<Finding> notes) {
    /** {@code owner} is the ARN of the resource whose records are in the file, if that is known. */
    public record Finding(String file, @Nullable String owner, String problem) {
        @Override
        public String toString() {
            return file + (owner == null ? "" : " (" + owner + ")") + ": " + problem;
        }
    }

    /**
     * Checks a directory, and changes nothing in it.
     *
     * @param owners reads from the state which logs must exist, and who owns them
     * @throws StoreException if it is no data directory, or a server has it
     */
    public static Inspection of(Path directory, Function<State, Map<LogId, String>> owners) {
        Path root = directory.toAbsolutePath().normalize();
        try (Closeable unused = DataDirectory.claimToRead(root)) {
            return new Inspector(root).run(owners);
        } catch (IOException e) {
            throw new StoreException("Cannot check " + root, e);
        }
    }
}
