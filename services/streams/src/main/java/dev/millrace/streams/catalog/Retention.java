package dev.millrace.streams.catalog;

import java.util.concurrent.TimeUnit;

/**
 * How long a stream keeps its records. This is a stored format.
 *
 * @param floorMillis the horizon when the period was last changed, so that a longer period does not bring expired
 *     records back
 */
public record Retention(int hours, long floorMillis) {
    public static final int MIN_HOURS = 24;
    public static final int MAX_HOURS = 8760;
    public static final Retention DEFAULT = new Retention(MIN_HOURS, 0);

    /** Returns the time before which records have expired. */
    long horizon(long nowMillis) {
        return Math.max(floorMillis, nowMillis - TimeUnit.HOURS.toMillis(hours));
    }

    public Retention changedTo(int newHours, long nowMillis) {
        return new Retention(newHours, horizon(nowMillis));
    }
}
