package dev.millrace.access.buckets;

import static java.util.Objects.requireNonNull;

import dev.millrace.access.Authority;
import dev.millrace.access.keys.Envelopes;
import dev.millrace.access.keys.KeyContext;
import dev.millrace.access.keys.KeyException;
import dev.millrace.access.keys.KeyName;
import dev.millrace.access.keys.Keys;
import dev.millrace.access.keys.MasterKey;
import dev.millrace.access.keys.WrappedKey;
import dev.millrace.base.Digests;
import dev.millrace.base.Futures;
import dev.millrace.base.Scope;
import dev.millrace.objects.ObjectId;
import dev.millrace.objects.ObjectWriter;
import dev.millrace.store.ValueFormat;
import dev.millrace.store.disk.Disk;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.crypto.SecretKey;
import org.jspecify.annotations.Nullable;

/**
 * The keys of local objects. Each encrypted object has a data key of its own. A key that cannot be used gives an
 * IOException that is caused by a {@link KeyException}. Callers check the rights to a key.
 * Any thread may use it, and every method may block.
 */
public final class ObjectKeys {
    /** The name that kms:ViaService has for buckets. */
    static final String SERVICE = "s3";

    static final ValueFormat<WrappedKey> FORMAT = new ValueFormat<>(WrappedKey.class, 1);

    private static final int MAX_ADMITTED = 1000;
    private static final Pattern KEY_ARN = Pattern.compile("arn:[^:]*:kms:([a-z][a-z0-9-]{0,31}):.*");

    private final Disk disk;
    private final Directories directories;
    private final Path usedNames;
    // To admit a key asks a KMS endpoint each time, and to find it does not.
    private final Set<KeyName> admitted = ConcurrentHashMap.newKeySet();
    private volatile @Nullable Services services;

    private record Services(Keys keys, Envelopes envelopes) {}

    ObjectKeys(Disk disk, Directories directories, Path usedNames) {
        this.disk = disk;
        this.directories = directories;
        this.usedNames = usedNames;
    }

    /** Call it before the first encrypted object is read or written. The server opens its buckets before its keys. */
    public void use(Keys keys, Envelopes envelopes) {
        services = new Services(keys, envelopes);
    }

    /**
     * Finds the key that a write names. A keyring that is not strict makes the key, unless an earlier write has found one of
     * that name: then the keyring is lost, and putting it back would lose what was written under a new key.
     */
    MasterKey find(String keyId, Scope scope) throws IOException {
        // All regions share the buckets, so a request's region says nothing of its key's.
        Matcher arn = KEY_ARN.matcher(keyId);
        KeyName name = new KeyName(arn.matches() ? new Scope(scope.account(), arn.group(1)) : scope, keyId);
        Path mark = usedNames.resolve(
                Digests.sha256Hex(name.arn().substring(name.arn().lastIndexOf(':') + 1)));
        try {
            if (admitted.contains(name) || disk.attributes(mark).isPresent()) {
                return Futures.await(services().keys().find(name));
            }
            MasterKey key = services().keys().admit(name, KeyName.OF_S3);
            if (key.home() == MasterKey.Home.KEYRING) {
                directories.create(usedNames);
                disk.createFile(mark);
                directories.syncAbove(mark);
            } else if (admitted.size() < MAX_ADMITTED) {
                admitted.add(name);
            }
            return key;
        } catch (KeyException e) {
            throw new IOException(e);
        }
    }

    /** Returns what makes an {@link ObjectFile} of the content that is written to a staged file. */
    UnaryOperator<ObjectWriter> formatOf(ObjectId object, @Nullable MasterKey master) throws IOException {
        if (master == null) {
            return PlainWriter::new;
        }
        try {
            Envelopes.DataKey key = services().envelopes().create(master, contextOf(object), Authority.SERVER, SERVICE);
            byte[] header = ObjectFile.headerOf(object, FORMAT.encode(key.wrapped()));
            return file -> new EncryptingWriter(file, header, key.secret());
        } catch (KeyException e) {
            throw new IOException(e);
        }
    }

    /** Returns the content from an offset on. Closing that closes the file, and so does a failure. */
    InputStream read(ObjectFile object, long offset, Consumer<MasterKey> authorizer) throws IOException {
        try {
            WrappedKey dataKey = object.dataKey().orElse(null);
            if (dataKey == null) {
                return new FileStream(object.file(), offset, object.size());
            }
            authorizer.accept(dataKey.master());
            return new DecryptingStream(object, unwrap(dataKey, object.id()), offset);
        } catch (IOException | RuntimeException e) {
            object.close();
            throw e;
        }
    }

    private SecretKey unwrap(WrappedKey dataKey, ObjectId object) throws IOException {
        try {
            return services().envelopes().unwrap(dataKey, contextOf(object), Authority.SERVER, SERVICE);
        } catch (KeyException e) {
            throw new IOException(e);
        }
    }

    /** KMS logs the context, and records may choose an object's key, so the name goes there only as its hash. */
    static KeyContext contextOf(ObjectId object) {
        return new KeyContext("object", HexFormat.of().formatHex(ObjectFile.hashOf(object)));
    }

    private Services services() {
        return requireNonNull(services, "The buckets were given no keys");
    }
}
