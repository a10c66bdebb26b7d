package dev.millrace.access.buckets;

import dev.millrace.access.Authority;
import dev.millrace.access.keys.Envelopes;
import dev.millrace.access.keys.KeyContext;
import dev.millrace.access.keys.KeyException;
import dev.millrace.access.keys.KeyName;
import dev.millrace.access.keys.Keys;
import dev.millrace.access.keys.MasterKey;
import dev.millrace.access.keys.WrappedKey;
import dev.millrace.base.DestinationException;
import dev.millrace.base.Digests;
import dev.millrace.base.ExplainedException;
import dev.millrace.base.Futures;
import dev.millrace.base.Scope;
import dev.millrace.base.json.VersionedJson;
import dev.millrace.objects.ObjectId;
import dev.millrace.objects.ObjectWriter;
import dev.millrace.objects.WriteOptions;
import dev.millrace.objects.local.LocalBuckets;
import dev.millrace.objects.local.ObjectEncryption;
import dev.millrace.objects.local.ObjectFile;
import dev.millrace.wire.auth.Callers;
import java.io.IOException;
import java.util.HexFormat;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.crypto.SecretKey;
import org.jspecify.annotations.Nullable;

/**
 * Creates and unwraps the data keys of local objects. Callers check the rights to a master key. An unusable key gives
 * an IOException that is caused by a {@link KeyException}. It is thread-safe, and its methods may block.
 */
public final class ObjectKeys implements ObjectEncryption {
    /** The name that kms:ViaService has for buckets. */
    static final String SERVICE = "s3";

    private static final VersionedJson<WrappedKey> FORMAT = new VersionedJson<>(WrappedKey.class, 1);

    private static final int MAX_ADMITTED = 1000;
    private static final Pattern KEY_ARN = Pattern.compile("arn:[^:]*:kms:([a-z][a-z0-9-]{0,31}):.*");

    private final LocalBuckets buckets;
    private final Keys keys;
    private final Envelopes envelopes;
    // Keys.admit calls the KMS endpoint every time and Keys.find does not, so each key is admitted only once.
    private final Set<KeyName> admitted = ConcurrentHashMap.newKeySet();

    private ObjectKeys(LocalBuckets buckets, Keys keys, Envelopes envelopes) {
        this.buckets = buckets;
        this.keys = keys;
        this.envelopes = envelopes;
    }

    /** Makes the buckets encrypt with these keys. */
    public static void install(LocalBuckets buckets, Keys keys, Envelopes envelopes) {
        buckets.encryptWith(new ObjectKeys(buckets, keys, envelopes));
    }

    static ObjectKeys installedIn(LocalBuckets buckets) {
        return (ObjectKeys) buckets.encryption();
    }

    /** Creates a data key for a new object, or returns null if there is no master key and so the object is plain. */
    public static @Nullable DataKey dataKeyFor(LocalBuckets buckets, ObjectId object, @Nullable MasterKey master)
            throws IOException {
        return master == null ? null : installedIn(buckets).createUnder(master, object);
    }

    /** Returns nothing for a plain object. */
    public static Optional<WrappedKey> wrappedKeyOf(ObjectFile file) throws IOException {
        byte[] wrapped = file.wrappedKey().orElse(null);
        return wrapped == null ? Optional.empty() : Optional.of(decode(file.id(), wrapped));
    }

    /**
     * Finds the master key that a write names. A keyring that is not strict creates a missing key, but only on its
     * first use, which a marker object records. A used key that is missing means that the keyring is lost. Restoring
     * that keyring would then lose the objects written under a new key.
     */
    MasterKey find(String keyId, Scope scope) throws IOException {
        // All regions share the buckets, so a request's region says nothing of its key's.
        Matcher arn = KEY_ARN.matcher(keyId);
        KeyName name = new KeyName(arn.matches() ? new Scope(scope.account(), arn.group(1)) : scope, keyId);
        ObjectId mark = new ObjectId(
                LocalBuckets.INTERNAL,
                "keys/" + Digests.sha256Hex(name.arn().substring(name.arn().lastIndexOf(':') + 1)));
        try {
            if (admitted.contains(name) || buckets.size(mark).isPresent()) {
                return Futures.await(keys.find(name));
            }
            MasterKey key = keys.admit(name, KeyName.OF_S3);
            if (key.home() == MasterKey.Home.KEYRING) {
                try (ObjectWriter empty = buckets.write(mark, WriteOptions.NONE)) {
                    empty.commit();
                }
            } else if (admitted.size() < MAX_ADMITTED) {
                admitted.add(name);
            }
            return key;
        } catch (KeyException e) {
            throw new IOException(e);
        }
    }

    @Override
    public DataKey create(ObjectId object, String keyId) throws IOException {
        return createUnder(find(keyId, Callers.DEFAULT_SCOPE), object);
    }

    private DataKey createUnder(MasterKey master, ObjectId object) throws IOException {
        try {
            Envelopes.DataKey key = envelopes.create(master, contextOf(object), Authority.SERVER, SERVICE);
            return new DataKey(key.secret(), FORMAT.encode(key.wrapped()));
        } catch (KeyException e) {
            throw new IOException(e);
        }
    }

    @Override
    public SecretKey unwrap(ObjectId object, byte[] wrapped) throws IOException {
        try {
            return envelopes.unwrap(decode(object, wrapped), contextOf(object), Authority.SERVER, SERVICE);
        } catch (KeyException e) {
            throw new IOException(e);
        }
    }

    static WrappedKey decode(ObjectId object, byte[] wrapped) throws DestinationException {
        try {
            return FORMAT.decode("an object's data key", wrapped);
        } catch (ExplainedException e) {
            throw new DestinationException("Cannot read the data key of an object in the bucket " + object.bucket(), e);
        }
    }

    /** KMS logs the context, and records may choose an object's key, so the name goes there only as its hash. */
    static KeyContext contextOf(ObjectId object) {
        return new KeyContext("object", HexFormat.of().formatHex(ObjectFile.hashOf(object)));
    }
}
