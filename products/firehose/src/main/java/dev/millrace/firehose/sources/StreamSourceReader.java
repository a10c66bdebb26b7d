package dev.millrace.firehose.sources;

import dev.millrace.delivery.kinesis.SharedPolls;
import dev.millrace.delivery.kinesis.SourceStream;
import dev.millrace.delivery.kinesis.StreamLogSource;
import dev.millrace.delivery.source.Source;
import dev.millrace.delivery.source.SourceShard;
import dev.millrace.firehose.model.FirehoseArn;
import dev.millrace.store.Extent;
import dev.millrace.store.Logs;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.sharding.StreamShard;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.services.kinesis.model.StreamStatus;

/** Reads a Kinesis stream, under AWS's limits by {@link SharedPolls}. A flush is charged too, and is not held back. */
final class StreamSourceReader implements SourceReader {
    private static final Logger LOG = LoggerFactory.getLogger(StreamSourceReader.class);

    private final KinesisSource kinesis;
    private final FirehoseArn reader;
    private final SourceStream source;

    private final Logs logs;
    private final SharedPolls polls;
    private final boolean forBackup;
    private Optional<DataStream> seen = Optional.empty();
    private boolean reportedGone;

    StreamSourceReader(KinesisSource kinesis, FirehoseArn reader, SourceStream source, Logs logs, boolean forBackup) {
        this.forBackup = forBackup;
        this.logs = logs;
        this.kinesis = kinesis;
        this.reader = reader;
        this.source = source;
        this.polls = new SharedPolls(kinesis.throttles());
    }

    @Override
    public Optional<Source> feed(boolean flushing) {
        Catalog catalog = kinesis.catalog();
        seen = catalog.find(source.stream()).filter(this::isSource).or(() -> catalog.findLatest(source.stream()));
        DataStream stream = seen.filter(this::isSource).orElse(null);
        if (stream == null) {
            if (!reportedGone) {
                LOG.error("delivery={} Kinesis.ResourceNotFound: its source {} was deleted", reader, source.stream());
                reportedGone = true;
            }
            return Optional.empty();
        }

        long now = kinesis.store().clock().millis();
        if (kinesis.limited()) {
            polls.pollIfDue(stream, now);
        }
        return Optional.of(new StreamLogSource(logs, stream) {
            @Override
            public Extent poll(SourceShard shard, long position, long maxBytes) {
                if (!kinesis.limited()) {
                    return super.poll(shard, position, maxBytes);
                }
                StreamShard polled = stream.shards().find(shard.index()).orElseThrow();
                long allowed = polls.allowance(stream, polled, now);
                if (allowed <= 0 && !flushing) {
                    return new Extent(position, 0, 0, Long.MAX_VALUE, Extent.Bound.TIME);
                }
                Extent found = super.poll(shard, position, flushing ? maxBytes : Math.min(maxBytes, allowed));
                polls.charge(stream, polled, found.bytes(), now);
                return found;
            }

            @Override
            public void noteTaken(int shard, long records, long bytes) {
                // On AWS, a Firehose stream is one reader, backup and all.
                if (!forBackup) {
                    kinesis.activities().of(stream).readInside(shard, records, bytes, now);
                }
            }
        });
    }

    @Override
    public boolean isUnchanged(long nowMillis) {
        if (kinesis.limited()) {
            seen.filter(this::isSource).ifPresent(stream -> polls.pollIfDue(stream, nowMillis));
        }
        return kinesis.catalog().find(source.stream()).equals(seen);
    }

    @Override
    public boolean isBeingDeleted() {
        return seen.filter(stream -> isSource(stream) && stream.status() == StreamStatus.DELETING)
                .isPresent();
    }

    private boolean isSource(DataStream stream) {
        return stream.log().equals(source.log());
    }
}
