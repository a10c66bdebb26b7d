package dev.millrace.store.embedded;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.base.disk.Disk;
import dev.millrace.base.disk.LocalDisk;
import dev.millrace.store.LogId;
import dev.millrace.store.State;
import dev.millrace.store.StoreException;
import dev.millrace.store.segments.LogCheck;
import dev.millrace.store.sqlite.SqliteState;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** Runs the checks of one {@link Inspection}. */
final class Inspector implements LogCheck.Findings {
    private final Path root;
    private final List<Inspection.Finding> damage = new ArrayList<>();
    private final List<Inspection.Finding> notes = new ArrayList<>();
    private Map<LogId, String> owners = Map.of();
    private long items;

    Inspector(Path root) {
        this.root = root;
    }

    Inspection run(Function<State, Map<LogId, String>> ownersIn) throws IOException {
        Path logs = root.resolve(EmbeddedStore.LOGS);
        checkState(root.resolve(EmbeddedStore.STATE), ownersIn);
        try (LogCheck check = new LogCheck(new LocalDisk(), this)) {
            // Some ways of copying leave out an empty directory.
            Set<LogId> found = Files.isDirectory(logs) ? check.checkAll(logs) : Set.of();
            owners.keySet().stream()
                    .filter(log -> !found.contains(log))
                    .forEach(log -> damage(log, logs.resolve(log.toString()), "the directory is missing"));
            return new Inspection(check.records(), check.bytes(), items, damage, notes);
        }
    }

    @Override
    public void damage(LogId log, Path file, String problem) {
        damage.add(new Inspection.Finding(file.toString(), owners.get(log), problem));
    }

    @Override
    public void note(LogId log, Path file, String problem) {
        notes.add(new Inspection.Finding(file.toString(), owners.get(log), problem));
    }

    /** SQLite writes to a database as it opens it, so this opens a copy. */
    private void checkState(Path file, Function<State, Map<LogId, String>> ownersIn) throws IOException {
        if (file.toFile().length() == 0) {
            damage.add(new Inspection.Finding(file.toString(), null, "it is missing or empty"));
            return;
        }
        Path scratch = Files.createTempDirectory("millrace-check-");
        try {
            Path copy = copy(file, scratch);
            Path wal = file.resolveSibling(file.getFileName() + "-wal");
            if (Files.exists(wal)) {
                copy(wal, scratch);
            }
            try (SqliteState state = new SqliteState(copy)) {
                items = state.size().items();
                owners = ownersIn.apply(state);
            } catch (StoreException e) {
                if (!SqliteState.showsDamage(e)) {
                    throw new StoreException("Cannot check " + file, e);
                }
                damage.add(new Inspection.Finding(
                        file.toString(),
                        null,
                        String.valueOf(requireNonNullElse(e.getCause(), e).getMessage())));
            }
        } finally {
            Disk disk = new LocalDisk();
            for (String name : disk.list(scratch)) {
                disk.delete(scratch.resolve(name));
            }
            disk.delete(scratch);
        }
    }

    /** The copy does not take the permissions of the file, which in a backup may forbid writing. */
    private static Path copy(Path file, Path directory) throws IOException {
        Path copy = directory.resolve(file.getFileName());
        try (InputStream in = Files.newInputStream(file)) {
            Files.copy(in, copy);
        }
        return copy;
    }
}
