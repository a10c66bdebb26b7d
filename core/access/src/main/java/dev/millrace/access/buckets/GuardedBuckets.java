package dev.millrace.access.buckets;

import dev.millrace.access.keys.KeyException;
import dev.millrace.access.keys.MasterKey;
import dev.millrace.base.Reason;
import dev.millrace.base.UnusableDestinationException;
import dev.millrace.objects.Buckets;
import dev.millrace.objects.ObjectId;
import dev.millrace.objects.ObjectWriter;
import dev.millrace.objects.WriteOptions;
import dev.millrace.objects.local.LocalBuckets;
import dev.millrace.wire.auth.Refusal;
import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Checks the rights of one caller or role before each use of buckets. A denial is an IOException caused by a {@link
 * Refusal}, so a delivery handles it like a denial by S3.
 *
 * <p>A delivery that may write an object may also confirm and delete it. Exactly-once delivery needs that, and AWS's
 * sample policies do not grant it.
 */
public record GuardedBuckets(BucketRights rights) implements Buckets {
    @Override
    public Optional<String> validate(ObjectId name) {
        return all().validate(name);
    }

    @Override
    public void require(ObjectId example, WriteOptions options) throws IOException {
        try {
            requireToWrite(example, options);
        } catch (Denial e) {
            throw new UnusableDestinationException(Reason.of(e).summary());
        } catch (IOException e) {
            // A key that is disabled, or whose service is away, may come back.
            if (e.getCause() instanceof KeyException key && key.kind() == KeyException.Kind.NOT_FOUND) {
                throw new UnusableDestinationException(key.getMessage());
            }
            throw e;
        }
        all().require(example, options);
    }

    @Override
    public void expect(ObjectId example) {
        try {
            requireToWrite(example, WriteOptions.NONE);
            all().expect(example);
        } catch (IOException e) {
            // The first write will meet the same failure, and report it.
        }
    }

    @Override
    public void createFor(ObjectId example) throws IOException {
        requireToWrite(example, WriteOptions.NONE);
        all().createFor(example);
    }

    @Override
    public ObjectWriter write(ObjectId object, WriteOptions options) throws IOException {
        MasterKey key = requireToWrite(object, options);
        return all() instanceof LocalBuckets local
                ? local.write(object, options, ObjectKeys.dataKeyFor(local, object, key))
                : all().write(object, options);
    }

    @Override
    public boolean confirm(ObjectId object) throws IOException {
        requireTo("PutObject", object);
        return all().confirm(object);
    }

    @Override
    public OptionalLong size(ObjectId object) throws IOException {
        requireTo("GetObject", object);
        return all().size(object);
    }

    @Override
    public InputStream read(ObjectId object, long offset) throws IOException {
        requireTo("GetObject", object);
        try {
            return all() instanceof LocalBuckets local
                    ? local.read(object, offset, rights::unwrap)
                    : all().read(object, offset);
        } catch (Refusal e) {
            throw new Denial(e);
        }
    }

    @Override
    public void delete(ObjectId object) throws IOException {
        requireTo(rights.actor().isDelivery() ? "PutObject" : "DeleteObject", object);
        all().delete(object);
    }

    /** Checks only who owns the bucket. Whatever the visitor does with an object is checked separately. */
    @Override
    public void forEach(ObjectId prefix, Visitor visitor) throws IOException {
        requireOwn(rights.owns(prefix.bucket()), prefix.bucket());
        all().forEach(prefix, visitor);
    }

    @Override
    public void discardUnfinished(ObjectId prefix, Predicate<ObjectId> chosen) throws IOException {
        all().discardUnfinished(prefix, chosen);
    }

    @Override
    public void close() {}

    /** Returns the key that a local bucket is to encrypt with, if there is one. */
    private @Nullable MasterKey requireToWrite(ObjectId object, WriteOptions options) throws IOException {
        requireTo("PutObject", object);
        String keyId = options.kmsKeyId();
        MasterKey key;
        try {
            key = keyId == null ? null : rights.keyToEncryptWith(keyId);
        } catch (Refusal e) {
            throw new Denial(e);
        }
        requireOwn(rights.claim(object.bucket()), object.bucket());
        return key;
    }

    private void requireTo(String action, ObjectId object) throws IOException {
        try {
            rights.require(action, object);
        } catch (Refusal e) {
            throw new Denial(e);
        }
    }

    private static void requireOwn(boolean own, String bucket) throws Denial {
        if (!own) {
            throw new Denial(Refusal.denied("The bucket " + bucket + " is another account's"));
        }
    }

    private Buckets all() {
        return rights.buckets();
    }

    private static final class Denial extends IOException {
        Denial(Refusal cause) {
            super(cause);
        }
    }
}
