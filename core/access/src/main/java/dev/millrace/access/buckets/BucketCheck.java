package dev.millrace.access.buckets;

import dev.millrace.access.keys.KeyCheck;
import dev.millrace.access.keys.KeyContext;
import dev.millrace.base.DestinationException;
import dev.millrace.objects.ObjectId;
import dev.millrace.store.disk.Disk;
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
        DirectoryCache cache = new DirectoryCache(disk);
        for (String bucket : Directories.bucketsIn(disk, root).keySet()) {
            Listing listing = new Listing(disk, cache, root.resolve(bucket), new ObjectId(bucket, ""), "");
            String owner = "bucket " + bucket;
            for (ObjectId object; (object = listing.next()) != null; ) {
                Path path = root.resolve(bucket).resolve(object.key());
                KeyContext context = ObjectKeys.contextOf(object);
                try (ObjectFile file = ObjectFile.open(disk, path, object)) {
                    file.dataKey().ifPresent(key -> keys.check(owner, key, context));
                } catch (DestinationException e) {
                    damage.add(new Inspection.Finding(
                            path.toString(), owner, "it is encrypted, and was damaged or moved by hand"));
                }
            }
        }
        return damage;
    }
}
