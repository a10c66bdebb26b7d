package dev.millrace.streams.fanout;

import dev.millrace.streams.limits.StreamThrottle;
import dev.millrace.streams.limits.TokenBucket;
import dev.millrace.streams.naming.ConsumerArn;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.wire.AwsException;
import org.jspecify.annotations.Nullable;

/**
 * The state of one consumer on one shard. A slot holds one subscription at a time, and its rate limits carry over from
 * one subscription to the next.
 */
final class SubscriptionSlot {
    private static final long TAKEOVER_MILLIS = 5000;

    private final ConsumerArn consumer;
    private final String shardId;
    private final boolean limited;
    private final Announcer announcer;
    private final TokenBucket calls = new TokenBucket(1);
    private final TokenBucket bytes = new TokenBucket(StreamThrottle.READ_BYTES_PER_SECOND);

    private @Nullable Subscription holder;
    private boolean heldElsewhere;
    private long takenMillis;

    /**
     * Tells the other nodes that the slot was taken on this node at a time, or that the subscription of that time has
     * ended.
     */
    interface Announcer {
        void announce(long takenMillis, boolean held);
    }

    SubscriptionSlot(ConsumerArn consumer, String shardId, boolean limited, Announcer announcer) {
        this.announcer = announcer;
        this.consumer = consumer;
        this.shardId = shardId;
        this.limited = limited;
    }

    ConsumerArn consumer() {
        return consumer;
    }

    /** Gives the slot to a new subscription and ends the previous one, or throws AWS's error. */
    synchronized void take(Subscription newcomer, long nowMillis) {
        if (isFreshlyTaken(nowMillis)) {
            throw taken();
        }
        if (limited && !calls.tryTakeOne(nowMillis)) {
            throw KinesisErrors.limitExceeded("Rate exceeded for consumer " + consumer + " and shard " + shardId + ".");
        }
        if (holder != null) {
            holder.evict(taken());
        }
        holder = newcomer;
        heldElsewhere = false;
        takenMillis = nowMillis;
        announcer.announce(takenMillis, true);
    }

    /** Of two subscriptions that begin on different nodes at once, the later one stays. */
    synchronized void changedElsewhere(long theirMillis, boolean held) {
        if (theirMillis < takenMillis || (!held && holder != null)) {
            return;
        }
        if (holder != null) {
            holder.evict(taken());
            holder = null;
        }
        heldElsewhere = held;
        takenMillis = theirMillis;
    }

    synchronized void leave(Subscription leaving) {
        if (holder == leaving) {
            holder = null;
            announcer.announce(takenMillis, false);
        }
    }

    synchronized void wakeHolder() {
        if (holder != null) {
            holder.wake();
        }
    }

    synchronized boolean mayPush(long nowMillis) {
        return bytes.isPositive(nowMillis);
    }

    synchronized void charge(long pushedBytes) {
        if (limited) {
            bytes.take(pushedBytes);
        }
    }

    /** Whether the slot is in the same state as a new one, and so can be dropped. */
    synchronized boolean isIdle(long nowMillis) {
        return holder == null && !isFreshlyTaken(nowMillis) && calls.isFull(nowMillis) && bytes.isFull(nowMillis);
    }

    private boolean isFreshlyTaken(long nowMillis) {
        return (holder != null || heldElsewhere) && nowMillis - takenMillis < TAKEOVER_MILLIS;
    }

    private AwsException taken() {
        StreamArn stream = consumer.stream();
        return KinesisErrors.inUse("Another active subscription exists for this consumer: "
                + String.join(":", stream.scope().account(), stream.name(), shardId, consumer.name()));
    }
}
