package dev.millrace.streams.catalog;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * How many shards an on-demand stream has needed, hour by hour. This is a stored format.
 *
 * @param peaks the shards that twice its traffic needed. A peak is kept only until a later one is at least as high.
 * @param held the shard count that it last reached for another reason: a hot shard, or the switch from provisioned
 */
public record Demand(List<Mark> peaks, Mark held) {
    public static final Demand NONE = new Demand(List.of(), new Mark(0, 0));

    public static final Duration MEMORY = Duration.ofDays(30);

    /** A number of shards, in an hour counted from 1970. */
    public record Mark(long hour, int shards) {
        static Mark at(long nowMillis, int shards) {
            return new Mark(TimeUnit.MILLISECONDS.toHours(nowMillis), shards);
        }

        int shardsWithin(Duration window, long nowMillis) {
            return hour >= TimeUnit.MILLISECONDS.toHours(nowMillis - window.toMillis()) ? shards : 0;
        }
    }

    /** Returns a demand with only the peaks in a window. The window extends back to the start of an hour. */
    public Demand peaksWithin(Duration window, long nowMillis) {
        return new Demand(
                peaks.stream()
                        .filter(mark -> mark.shardsWithin(window, nowMillis) > 0)
                        .toList(),
                NONE.held);
    }

    /** Drops the peaks of the hour that contains {@code millis}, and of later hours. */
    public Demand peaksBefore(long millis) {
        return new Demand(
                peaks.stream()
                        .filter(mark -> mark.hour() < TimeUnit.MILLISECONDS.toHours(millis))
                        .toList(),
                held);
    }

    private int peakWithin(Duration window, long nowMillis) {
        return peaks.stream()
                .mapToInt(mark -> mark.shardsWithin(window, nowMillis))
                .max()
                .orElse(0);
    }

    /** Returns the number of shards that twice the 30-day peak needs. */
    public int needed(long nowMillis) {
        return peakWithin(MEMORY, nowMillis);
    }

    /** Returns the number of shards below which the stream must not be merged yet. */
    public int kept(long nowMillis) {
        return Math.max(needed(nowMillis), held.shardsWithin(MEMORY, nowMillis));
    }

    /** Returns this same value if the peak adds nothing, so that steady traffic is stored once an hour. */
    public Demand withPeak(int shards, long atMillis) {
        if (shards <= peakWithin(Duration.ZERO, atMillis)) {
            return this;
        }
        Stream<Mark> higher = peaks.stream().filter(mark -> mark.shardsWithin(MEMORY, atMillis) > shards);
        return new Demand(
                Stream.concat(higher, Stream.of(Mark.at(atMillis, shards))).toList(), held);
    }

    public Demand holding(int shards, long nowMillis) {
        return new Demand(peaks, Mark.at(nowMillis, shards));
    }
}
