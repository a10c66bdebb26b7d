package dev.millrace.access.buckets;

import dev.millrace.access.Access;
import dev.millrace.access.Actor;
import dev.millrace.base.Scope;
import dev.millrace.objects.Buckets;
import dev.millrace.objects.DestinationBuckets;
import dev.millrace.store.State;

/** Gives each caller or role a view of the server's buckets that checks its permissions. */
public final class BucketAccess {
    private final Buckets buckets;
    private final State state;
    private final Access access;

    public BucketAccess(Buckets buckets, State state, Access access) {
        this.buckets = buckets;
        this.state = state;
        this.access = access;
    }

    /** Returns the buckets as the server itself uses them, without permission checks. */
    public Buckets asServer() {
        return buckets;
    }

    /** Returns the buckets as the actor may use them. Their failures are the destination's. */
    public Buckets as(Actor actor) {
        return new DestinationBuckets(new GuardedBuckets(rightsOf(actor)));
    }

    public Buckets asRole(String role, Scope scope) {
        return as(access.ofRole(role, scope));
    }

    public BucketRights rightsOf(Actor actor) {
        return new BucketRights(buckets, state, actor);
    }
}
