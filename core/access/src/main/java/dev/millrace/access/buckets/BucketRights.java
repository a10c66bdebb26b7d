package dev.millrace.access.buckets;

import dev.millrace.access.Actor;
import dev.millrace.access.keys.KeyException;
import dev.millrace.access.keys.KeyName;
import dev.millrace.access.keys.MasterKey;
import dev.millrace.base.Scope;
import dev.millrace.objects.Buckets;
import dev.millrace.objects.ObjectId;
import dev.millrace.objects.local.LocalBuckets;
import dev.millrace.store.State;
import dev.millrace.store.ValueFormat;
import dev.millrace.store.Values;
import dev.millrace.wire.Permission;
import dev.millrace.wire.auth.Refusal;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import javax.crypto.SecretKey;
import org.jspecify.annotations.Nullable;

/**
 * The rights of one caller or role to buckets. Its methods may block, and throw {@link Refusal} to deny.
 *
 * <p>A local bucket's name belongs permanently to the account that first created it, or to the default account if it
 * was created without credentials. The owners of an S3 service's buckets are unknown, so only the actor's policies
 * apply to them.
 */
public record BucketRights(Buckets buckets, State state, Actor actor) {
    private static final ValueFormat<Owner> FORMAT = new ValueFormat<>(Owner.class, 1);

    /** This is a stored format. */
    private record Owner(String account) {}

    /** An empty key stands for the bucket itself. */
    public Permission on(String action, ObjectId subject) throws IOException {
        String bucket = "arn:" + actor.caller().scope().partition() + ":s3:::" + subject.bucket();
        Permission permission = Permission.on(
                "s3:" + action,
                subject.key().isEmpty() ? bucket : bucket + "/" + subject.key(),
                ownerOf(subject.bucket()));
        // Partitions put values of records into the keys of a delivery's objects.
        return actor.isDelivery() && !subject.key().isEmpty() ? permission.loggedAs(bucket + "/...") : permission;
    }

    public void require(String action, ObjectId subject) throws IOException {
        actor.require(on(action, subject));
    }

    /**
     * Refuses unless the actor may encrypt with a key. Returns the key for local buckets, and null for an S3 service, which
     * finds it by itself.
     */
    public @Nullable MasterKey keyToEncryptWith(String keyId) throws IOException {
        Scope scope = actor.caller().scope();
        if (!(buckets instanceof LocalBuckets local)) {
            actor.requireOfIdentity(
                    "kms:GenerateDataKey",
                    new KeyName(scope, keyId).arn(),
                    Map.of("kms:viaservice", List.of("s3." + scope.region() + ".amazonaws.com")));
            return null;
        }
        MasterKey key = ObjectKeys.installedIn(local).find(keyId, scope);
        requireToEncrypt(key);
        return key;
    }

    public void requireToEncrypt(MasterKey key) {
        requireOfKey("kms:GenerateDataKey", key);
    }

    public void requireToDecrypt(MasterKey key) {
        requireOfKey("kms:Decrypt", key);
    }

    /** Recovers the data key of a local object, if the actor may decrypt with its master key. */
    public SecretKey unwrap(ObjectId object, byte[] wrapped) throws IOException {
        requireToDecrypt(ObjectKeys.decode(object, wrapped).master());
        return ((LocalBuckets) buckets).encryption().unwrap(object, wrapped);
    }

    private void requireOfKey(String action, MasterKey key) {
        try {
            key.requireUsableBy(actor, action, ObjectKeys.SERVICE);
        } catch (KeyException e) {
            throw Refusal.denied(e.getMessage());
        }
    }

    /** Whether the bucket is the actor's account's, or nobody's yet. */
    public boolean owns(String bucket) throws IOException {
        return actor.isOf(ownerOf(bucket));
    }

    /** As {@link #owns}, but takes the name if it is free. Call it before creating a bucket. */
    public boolean claim(String bucket) throws IOException {
        if (actor.isChecked()
                && buckets instanceof LocalBuckets local
                && LocalBuckets.isBucketName(bucket)
                && !local.exists(bucket)) {
            state.update(transaction -> {
                if (owners().read(bucket, transaction).isEmpty()) {
                    owners().put(bucket, new Owner(actor.account()), transaction);
                }
            });
        }
        return owns(bucket);
    }

    private String ownerOf(String bucket) throws IOException {
        if (!actor.isChecked() || !(buckets instanceof LocalBuckets local)) {
            return actor.account();
        }
        // Look at the directory first: a bucket is claimed before it is created, so its claim is then visible.
        boolean exists = local.exists(bucket);
        return owners().get(bucket)
                .or(() -> {
                    state.catchUp();
                    return owners().get(bucket);
                })
                .map(Owner::account)
                .orElse(exists ? Scope.DEFAULT_ACCOUNT : actor.account());
    }

    private Values<Owner> owners() {
        return new Values<>(state, "bucket-owners/", FORMAT);
    }
}
