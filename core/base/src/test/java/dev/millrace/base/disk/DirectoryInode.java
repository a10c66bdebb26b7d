package dev.millrace.base.disk;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A directory's entries: those that can be seen, those that are durable, and the changes between the two. */
final class DirectoryInode implements Inode {
    private final Map<String, Inode> visible = new TreeMap<>();
    private final Map<String, Inode> durable = new TreeMap<>();
    private final List<Change> unsynced = new ArrayList<>();

    /** A creation has no old name, and a deletion no new one. A rename has both, and is never split. */
    private record Change(
            Inode inode, @Nullable String oldName, @Nullable String newName) {
        void applyTo(Map<String, Inode> entries) {
            if (oldName != null) {
                entries.remove(oldName, inode);
            }
            if (newName != null) {
                entries.put(newName, inode);
            }
        }
    }

    @Nullable
    Inode get(String name) {
        return visible.get(name);
    }

    List<String> names() {
        return List.copyOf(visible.keySet());
    }

    Stream<FileInode> filesBelow() {
        return visible.values().stream()
                .flatMap(inode -> inode instanceof DirectoryInode directory
                        ? directory.filesBelow()
                        : Stream.of((FileInode) inode));
    }

    void link(String name, Inode inode) {
        make(new Change(inode, null, name));
    }

    void unlink(String name) {
        make(new Change(visible.get(name), name, null));
    }

    void rename(String from, String to) {
        make(new Change(visible.get(from), from, to));
    }

    private void make(Change change) {
        change.applyTo(visible);
        unsynced.add(change);
    }

    void sync() {
        unsynced.forEach(change -> change.applyTo(durable));
        unsynced.clear();
    }

    @Override
    public void losePower(Random random) {
        unsynced.removeIf(change -> random.nextBoolean());
        sync();
        visible.clear();
        visible.putAll(durable);
        visible.values().forEach(inode -> inode.losePower(random));
    }
}
