package dev.millrace.prices;

import dev.millrace.base.metrics.Volume;
import dev.millrace.streams.limits.StreamThrottle;

/**
 * A stream and its steady traffic, described or metered. Volumes and bytes are for one second.
 *
 * @param polledBytes without what is read to deliver it to S3 or to a table
 * @param oldPolledBytes those of {@code polledBytes} that are over seven days old
 * @param leastShards if it is provisioned, it has these or as many as its traffic needs
 * @param needsStream whether a reader needs a stream, so that Firehose cannot take its place
 */
public record StreamLoad(
        Volume written,
        double polledBytes,
        double oldPolledBytes,
        double pushedBytes,
        int fanOutConsumers,
        int leastShards,
        int retentionHours,
        boolean toS3,
        boolean toTable,
        boolean needsStream) {

    /** Returns the shards that take its traffic, if its keys spread it evenly. */
    int shards() {
        double read = Math.max(polledBytes, pushedBytes / Math.max(1, fanOutConsumers));
        return Math.max(Math.max(leastShards, shardsToWrite(written.records(), written.bytes())), (int)
                Math.ceil(read / StreamThrottle.READ_BYTES_PER_SECOND));
    }

    /** Returns the number of shards that the writes need, which is at least one. */
    public static int shardsToWrite(double records, double bytes) {
        double needed = Math.max(
                records / StreamThrottle.WRITE_RECORDS_PER_SECOND, bytes / StreamThrottle.WRITE_BYTES_PER_SECOND);
        return Math.max(1, (int) Math.ceil(needed));
    }

    /** Returns the load once Firehose makes some of the deliveries. It polls every record for each. */
    StreamLoad withFirehose(boolean forS3, boolean forTable) {
        return new StreamLoad(
                written,
                polledBytes + ((forS3 ? 1 : 0) + (forTable ? 1 : 0)) * written.bytes(),
                oldPolledBytes,
                pushedBytes,
                fanOutConsumers,
                leastShards,
                retentionHours,
                toS3 && !forS3,
                toTable && !forTable,
                needsStream);
    }

    /**
     * Returns the bytes that the stream holds in its steady state with an age between {@code fromHours} and
     * {@code toHours}.
     */
    double storedBetween(long fromHours, long toHours) {
        return written.bytes() * 3600 * (double) Math.max(0, Math.min(retentionHours, toHours) - fromHours);
    }
}
