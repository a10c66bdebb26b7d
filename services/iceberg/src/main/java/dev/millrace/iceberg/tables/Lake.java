package dev.millrace.iceberg.tables;

import dev.millrace.access.Access;
import dev.millrace.access.Actor;
import dev.millrace.access.buckets.BucketRights;
import dev.millrace.access.buckets.GuardedBuckets;
import dev.millrace.base.Scope;
import dev.millrace.objects.Buckets;
import dev.millrace.objects.DestinationBuckets;
import dev.millrace.store.State;
import dev.millrace.wire.Permission;
import java.nio.file.Path;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/**
 * Where tables are kept. Holding one loads none of Iceberg.
 *
 * @param external null for the embedded catalog
 * @param actor null for the server itself, which may use all of it
 */
public record Lake(
        State state,
        Buckets buckets,
        @Nullable CatalogClients external,
        Path scratch,
        InstantSource clock,
        Access access,
        @Nullable Actor actor) {
    /** Returns the server's own lake as a caller may use it. */
    public Lake as(Actor user) {
        return new Lake(
                state,
                new DestinationBuckets(new GuardedBuckets(new BucketRights(buckets, state, user))),
                external,
                scratch,
                clock,
                access,
                user);
    }

    public Lake asRole(String role, Scope scope) {
        return as(access.ofRole(role, scope));
    }

    /** Throws a {@link Refusal} unless the actor has it. Without credentials, every account's tables are open. */
    public void require(Permission permission) {
        if (actor != null && actor.isChecked()) {
            actor.require(permission);
        }
    }
}
