package dev.millrace.streams.limits;

import java.util.concurrent.TimeUnit;

/** A token bucket whose burst is one second of its rate. Not thread-safe. */
public final class TokenBucket {
    private final long perSecond;

    // In thousandths of a token, so that a millisecond adds a whole number. Below zero is debt.
    private long level;
    private long updatedMillis;
    private long unshared;

    /** Starts full. */
    public TokenBucket(long perSecond) {
        this.perSecond = perSecond;
        this.level = perSecond * 1000;
    }

    /**
     * Whether the amount may pass now. An amount above the bucket's size passes when there is no debt, and creates
     * debt.
     */
    public boolean allows(long amount, long nowMillis) {
        refill(nowMillis);
        return amount > perSecond ? level > 0 : level >= amount * 1000;
    }

    public boolean isPositive(long nowMillis) {
        refill(nowMillis);
        return level > 0;
    }

    public boolean isFull(long nowMillis) {
        return allows(perSecond, nowMillis);
    }

    public void take(long amount) {
        level -= amount * 1000;
        unshared += amount;
    }

    /** Returns how much has been taken here since the last call. */
    public long takeUnshared() {
        long taken = unshared;
        unshared = 0;
        return taken;
    }

    public void chargeFromElsewhere(long amount, long nowMillis) {
        refill(nowMillis);
        level -= amount * 1000;
    }

    public boolean tryTakeOne(long nowMillis) {
        boolean allowed = allows(1, nowMillis);
        if (allowed) {
            take(1);
        }
        return allowed;
    }

    /**
     * Charges for what has already been served. An amount above the burst is charged in full, without credit for saved
     * tokens.
     */
    void chargeAfterwards(long amount, long nowMillis) {
        refill(nowMillis);
        if (amount > perSecond) {
            level = Math.min(level, 0);
        }
        take(amount);
    }

    private void refill(long nowMillis) {
        // An hour repays any debt, and the cap keeps a long jump of the clock from overflowing.
        long elapsed = Math.max(0, Math.min(nowMillis - updatedMillis, TimeUnit.HOURS.toMillis(1)));
        level = Math.min(perSecond * 1000, level + elapsed * perSecond);
        updatedMillis = Math.max(updatedMillis, nowMillis);
    }
}
