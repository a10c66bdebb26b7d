package dev.millrace.access.buckets;

import dev.millrace.access.keys.MasterKey;
import dev.millrace.access.keys.WrappedKey;
import dev.millrace.objects.Buckets;
import dev.millrace.objects.ObjectId;
import dev.millrace.objects.ObjectWriter;
import dev.millrace.objects.WriteOptions;
import dev.millrace.store.disk.Disk;
import dev.millrace.wire.auth.Callers;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.SortedMap;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Buckets as directories, made on first use. An object is the plain file {@code BUCKET/KEY}, which any tool can read unless it is encrypted: see {@link ObjectFile}.
 *
 * <p>Whatever else is needed is kept in {@link #INTERNAL}, so that all renames stay within one file system.
 */
public final class LocalBuckets implements Buckets {
    /** No user's bucket can have this name. */
    public static final String INTERNAL = ".millrace";

    /** Objects in here are deleted at each start. */
    public static final ObjectId TEMPORARY = new ObjectId(INTERNAL, "tmp/");

    private static final int DELIVERY_BUFFER_BYTES = 1 << 20;
    private static final int UPLOAD_BUFFER_BYTES = 256 << 10;

    private final Disk disk;
    private final Path root;
    private final Directories directories;
    private final HeaderFiles headerFiles;
    private final TagFiles tagFiles;
    private final DirectoryCache cache;
    private final ObjectKeys keys;

    /** An object as it was when it was opened, whatever happens to it afterwards. */
    public record Opened(StoredObject object, ObjectFile file, ObjectKeys keys) implements Closeable {
        /** Returns null for a plain object. */
        public @Nullable MasterKey key() throws IOException {
            return file.dataKey().map(WrappedKey::master).orElse(null);
        }

        /** As {@link LocalBuckets#read(ObjectId, long, Consumer)}. Closing the stream closes this. */
        public InputStream from(long offset, Consumer<MasterKey> authorizer) throws IOException {
            return keys.read(file, offset, authorizer);
        }

        @Override
        public void close() throws IOException {
            file.close();
        }
    }

    /** The last step before an object takes its place. No other object is written or deleted in between. */
    public interface Publication {
        /** Returns the headers that the object keeps, or throws to discard it. */
        Map<String, String> headers() throws IOException;
    }

    /** The root's parent must exist. */
    public LocalBuckets(Disk disk, Path root) throws IOException {
        this.disk = disk;
        this.root = root;
        this.directories = new Directories(disk, root);
        this.headerFiles =
                new HeaderFiles(disk, directories, root.resolve(INTERNAL).resolve("headers"));
        this.tagFiles = new TagFiles(disk, directories, root.resolve(INTERNAL).resolve("tags"));
        this.cache = new DirectoryCache(disk);
        this.keys = new ObjectKeys(disk, directories, root.resolve(INTERNAL).resolve("keys"));
        forEach(TEMPORARY, this::delete);
    }

    public ObjectKeys keys() {
        return keys;
    }

    public static ObjectId newTemporary() {
        return new ObjectId(INTERNAL, TEMPORARY.key() + UUID.randomUUID());
    }

    public static boolean isBucketName(String name) {
        return LocalNames.isBucket(name);
    }

    @Override
    public Optional<String> objectionTo(ObjectId name) {
        return isBucketName(name.bucket())
                ? LocalNames.objectionToKey(name.key())
                : Optional.of(
                        "The name of a local bucket has 3 to 63 small letters, digits, '.', '_' or '-', and no '.' first");
    }

    @Override
    public void require(ObjectId example, WriteOptions options) throws IOException {
        create(example.bucket());
    }

    @Override
    public void expect(ObjectId example) {
        try {
            create(example.bucket());
        } catch (IOException e) {
            // The first write will meet the same failure, and report it.
        }
    }

    @Override
    public void createFor(ObjectId example) throws IOException {
        create(example.bucket());
    }

    /** Creates a bucket, unless it exists. */
    public void create(String bucket) throws IOException {
        directories.create(pathOf(bucket));
        directories.syncAbove(pathOf(bucket));
    }

    /** Returns the buckets that exist, each with the time of its last change. */
    public SortedMap<String, Instant> all() throws IOException {
        return Directories.bucketsIn(disk, root);
    }

    public boolean exists(String bucket) throws IOException {
        return isBucketName(bucket)
                && disk.attributes(pathOf(bucket))
                        .filter(Disk.Attributes::directory)
                        .isPresent();
    }

    /**
     * Deletes a bucket, and its tags first, so that no later bucket of that name gets them.
     *
     * @throws DirectoryNotEmptyException if it holds a file
     */
    public synchronized void deleteBucket(String bucket) throws IOException {
        if (exists(bucket)) {
            if (list(new ObjectId(bucket, ""), "").next() != null) {
                throw new DirectoryNotEmptyException(bucket);
            }
            tagFiles.write(bucket, Map.of());
            directories.deleteEmpty(pathOf(bucket));
        }
    }

    public Map<String, String> tagsOf(String bucket) throws IOException {
        return tagFiles.read(bucket);
    }

    /** Does nothing to a bucket that has been deleted meanwhile. */
    public synchronized void replaceTags(String bucket, Map<String, String> tags) throws IOException {
        if (exists(bucket)) {
            tagFiles.write(bucket, tags);
        }
    }

    @Override
    public ObjectWriter write(ObjectId object, WriteOptions options) throws IOException {
        String keyId = options.kmsKeyId();
        return write(object, options, keyId == null ? null : keys.find(keyId, Callers.DEFAULT_SCOPE));
    }

    /** {@code key} is the one that the options name. */
    ObjectWriter write(ObjectId object, WriteOptions options, @Nullable MasterKey key) throws IOException {
        String encoding = options.contentEncoding();
        return stage(
                object,
                key,
                DELIVERY_BUFFER_BYTES,
                () -> encoding == null ? Map.of() : Map.of("content-encoding", encoding));
    }

    /** Failing with {@link FileAlreadyExistsException} means that one key is the directory of another. */
    public ObjectWriter upload(ObjectId object, @Nullable MasterKey key, Publication publication) throws IOException {
        return stage(object, key, UPLOAD_BUFFER_BYTES, publication);
    }

    private ObjectWriter stage(ObjectId object, @Nullable MasterKey key, int bufferBytes, Publication publication)
            throws IOException {
        Path target = pathOf(object);
        Path staged = pathOf(newTemporary());
        UnaryOperator<ObjectWriter> format = keys.formatOf(object, key);
        // The lock keeps the directory from being pruned before the file is in it.
        synchronized (this) {
            directories.create(Directories.parentOf(staged));
            return format.apply(new StagedFile(
                    disk, staged, bufferBytes, (file, size) -> publish(file, target, object, size, publication)));
        }
    }

    /** A crash may leave the object without its headers, but never with another's. */
    private synchronized void publish(Path staged, Path target, ObjectId object, long size, Publication publication)
            throws IOException {
        Map<String, String> headers = publication.headers();
        if (disk.attributes(target).filter(Disk.Attributes::directory).isPresent()) {
            throw new FileAlreadyExistsException(target.toString(), null, "a directory is where a file is needed");
        }
        headerFiles.delete(object);
        cache.apply(target, () -> {
            directories.create(Directories.parentOf(target));
            disk.rename(staged, target);
        });
        directories.syncAbove(target);
        headerFiles.write(object, size, headers);
    }

    @Override
    public synchronized boolean confirm(ObjectId object) throws IOException {
        boolean exists = attributesOf(object).isPresent();
        if (exists) {
            directories.syncAbove(pathOf(object));
        }
        return exists;
    }

    @Override
    public OptionalLong size(ObjectId object) throws IOException {
        return describe(object).stream().mapToLong(StoredObject::size).findAny();
    }

    /** It needs no key, and waits for no write. */
    public Optional<StoredObject> describe(ObjectId object) throws IOException {
        Disk.Attributes file = attributesOf(object).orElse(null);
        if (file == null) {
            return Optional.empty();
        }
        long size = file.size();
        if (ObjectFile.mayBeMarked(size)) {
            try (ObjectFile content = ObjectFile.open(disk, pathOf(object), object)) {
                size = content.size();
            } catch (NoSuchFileException deletedMeanwhile) {
                return Optional.empty();
            } catch (AccessDeniedException anothersFile) {
                // The server did not write it, so it is plain.
            }
        }
        return Optional.of(headerFiles.describe(object, file, size));
    }

    public synchronized Optional<Opened> open(ObjectId object) throws IOException {
        StoredObject found = describe(object).orElse(null);
        return found == null
                ? Optional.empty()
                : Optional.of(new Opened(found, ObjectFile.open(disk, pathOf(object), object), keys));
    }

    @Override
    public InputStream read(ObjectId object, long offset) throws IOException {
        return read(object, offset, key -> {});
    }

    /** If the object is encrypted, {@code authorizer} is given its key first, and may throw. */
    InputStream read(ObjectId object, long offset, Consumer<MasterKey> authorizer) throws IOException {
        return keys.read(ObjectFile.open(disk, pathOf(object), object), offset, authorizer);
    }

    @Override
    public synchronized void delete(ObjectId object) throws IOException {
        if (attributesOf(object).isPresent()) {
            Path path = pathOf(object);
            headerFiles.delete(object);
            cache.apply(path, () -> disk.delete(path));
            disk.syncDirectory(Directories.parentOf(path));
            cache.apply(path, () -> directories.pruneAbove(path));
        }
    }

    /** Lists the objects whose keys start with the prefix and follow {@code after}. */
    public Listing list(ObjectId prefix, String after) throws IOException {
        return new Listing(disk, cache, pathOf(prefix.bucket()), prefix, after);
    }

    @Override
    public void forEach(ObjectId prefix, Visitor visitor) throws IOException {
        Listing listing = list(prefix, "");
        for (ObjectId object; (object = listing.next()) != null; ) {
            visitor.visit(object);
        }
    }

    @Override
    public void discardUnfinished(ObjectId prefix, Predicate<ObjectId> chosen) {
        // They were in TEMPORARY, which the start has emptied.
    }

    @Override
    public void close() {}

    private Optional<Disk.Attributes> attributesOf(ObjectId object) throws IOException {
        return LocalNames.objectionToKey(object.key()).isPresent()
                ? Optional.empty()
                : disk.attributes(pathOf(object)).filter(file -> !file.directory());
    }

    private Path pathOf(ObjectId object) {
        LocalNames.objectionToKey(object.key()).ifPresent(objection -> {
            throw new IllegalArgumentException(objection);
        });
        return pathOf(object.bucket()).resolve(object.key());
    }

    private Path pathOf(String bucket) {
        if (!isBucketName(bucket) && !bucket.equals(INTERNAL)) {
            throw new IllegalArgumentException(bucket + " cannot be the name of a local bucket");
        }
        return root.resolve(bucket);
    }
}
