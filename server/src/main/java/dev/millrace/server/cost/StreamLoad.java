package dev.millrace.server.cost;

import dev.millrace.base.metrics.Volume;
import dev.millrace.streams.catalog.Retention;
import dev.millrace.streams.limits.StreamThrottle;
import java.util.stream.DoubleStream;

/**
 * A stream and its steady traffic, described or metered. Volumes and bytes are for one second.
 *
 * @param oldPolledBytes those of {@code polledBytes} that are over seven days old
 * @param shards that it has if it is provisioned
 */
public record StreamLoad(
        Volume written,
        double polledBytes,
        double oldPolledBytes,
        double pushedBytes,
        int fanOutConsumers,
        int shards,
        int retentionHours,
        boolean toS3,
        boolean toTable) {

    /** Returns the fewest shards that take such traffic, if its keys spread it evenly. */
    public static int shardsFor(Volume written, double polledBytes) {
        return (int) Math.ceil(DoubleStream.of(
                        written.records() / StreamThrottle.WRITE_RECORDS_PER_SECOND,
                        written.bytes() / StreamThrottle.WRITE_BYTES_PER_SECOND,
                        polledBytes / StreamThrottle.READ_BYTES_PER_SECOND)
                .reduce(1, Math::max));
    }

    /** Whether it is kept for long, or has more than one reader. Metered reads are never an exact multiple of writes. */
    boolean needsStream() {
        double copies = (toS3 ? 1 : 0)
                + (toTable ? 1 : 0)
                + (written.bytes() > 0 ? (polledBytes + pushedBytes) / written.bytes() : 0);
        return retentionHours > Retention.MIN_HOURS || copies > 1.5;
    }

    /** Returns the bytes that it holds, once it is full, with an age between two numbers of hours. */
    double storedBetween(long fromHours, long toHours) {
        return written.bytes() * 3600 * (double) Math.max(0, Math.min(retentionHours, toHours) - fromHours);
    }
}
