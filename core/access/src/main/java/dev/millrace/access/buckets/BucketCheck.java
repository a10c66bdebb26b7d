package dev.millrace.access.buckets;

import dev.millrace.access.keys.KeyCheck;
import dev.millrace.base.DestinationException;
import dev.millrace.base.disk.Disk;
import dev.millrace.objects.local.ObjectFile;
import dev.millrace.store.embedded.Inspection;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Finds out offline whether the data keys of the objects in local buckets unwrap. It changes nothing. */
public final class BucketCheck {
    private BucketCheck() {}

    /** Gives each data key to {@code keys}, and returns the objects that are damaged outside their blocks. */
    public static List<Inspection.Finding> run(Disk disk, Path root, KeyCheck keys) throws IOException {
        List<Inspection.Finding> damage = new ArrayList<>();
        ObjectFile.forEachIn(disk, root, (path, file) -> {
            String owner = "bucket " + file.id().bucket();
            try {
                ObjectKeys.wrappedKeyOf(file).ifPresent(key -> keys.check(owner, key, ObjectKeys.contextOf(file.id())));
            } catch (DestinationException e) {
                damage.add(new Inspection.Finding(
                        path.toString(), owner, "it is encrypted, and was damaged or moved by hand"));
            }
        });
        return damage;
    }
}
