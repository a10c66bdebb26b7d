package dev.millrace.streams.fanout;

import dev.millrace.streams.limits.StreamThrottle;
import dev.millrace.streams.limits.TokenBucket;
import dev.millrace.streams.naming.ConsumerArn;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.wire.AwsException;
import org.jspecify.annotations.Nullable;

/** One consumer's place at one shard. It holds one subscription at a time, and its limits outlast each of them. */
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

    /** Hears that the seat was taken here at a time, or that who took it then has left. */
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

    /** Gives the seat to a new subscription and ends the one that had it, or throws AWS's refusal. */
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

    /** Whether a new seat would be no different. */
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
