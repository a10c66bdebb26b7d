package dev.millrace.streams.reading;

import dev.millrace.store.DamagedDataException;
import dev.millrace.store.Logs;
import dev.millrace.store.ReadResult;
import dev.millrace.store.StoreException;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.sharding.ShardIds;
import dev.millrace.streams.sharding.StreamShard;
import dev.millrace.wire.codec.Output;
import java.io.IOException;
import java.time.InstantSource;

/** Places cursors, and reads pages of records from them. Its methods may block. */
public final class ShardReader {
    private final Catalog catalog;
    private final Logs logs;
    private final InstantSource clock;

    /** A shard that can be read, with the description of its stream at that moment. */
    public record Source(DataStream stream, StreamShard shard) {}

    /**
     * What a page held, and what follows it.
     *
     * @param bytes of keys and data
     * @param millisBehind 0 exactly when no record is left
     */
    public record PageEnd(Cursor next, int records, long bytes, long millisBehind) {}

    public ShardReader(Catalog catalog, Logs logs, InstantSource clock) {
        this.catalog = catalog;
        this.logs = logs;
        this.clock = clock;
    }

    public Cursor start(StreamArn arn, String shardId, StartingPoint point) {
        point.check(clock.millis());
        Source source = find(arn, ShardIds.normalize(shardId));
        long position = point.positionIn(source.stream(), source.shard(), logs);
        return new Cursor(arn, source.stream().log(), source.shard().index(), position);
    }

    public Source sourceOf(Cursor cursor) {
        Source source = find(cursor.stream(), ShardIds.format(cursor.shard()));
        if (!source.stream().log().equals(cursor.log())) {
            throw KinesisErrors.shardNotFound(cursor.stream(), source.shard().id());
        }
        return source;
    }

    private Source find(StreamArn arn, String shardId) {
        return catalog.findServing(arn)
                .join()
                .flatMap(stream -> stream.shards().find(shardId).map(shard -> new Source(stream, shard)))
                .orElseThrow(() -> KinesisErrors.shardNotFound(arn, shardId));
    }

    /** Writes the Records and MillisBehindLatest members of a reply. */
    public PageEnd writePage(Source source, Cursor from, PageLimits limits, Output out) throws IOException {
        long now = clock.millis();
        PageWriter page = new PageWriter(source.shard(), limits, out);
        out.name("Records").beginList();
        ReadResult result;
        try {
            result = logs.read(
                    from.log(), from.shard(), from.position(), source.stream().horizon(now), page);
        } catch (DamagedDataException e) {
            throw new StoreException(
                    e.getMessage() + ". To go on without the damaged records, start AT_SEQUENCE_NUMBER "
                            + source.shard().numberAt(e.resumePosition(), now) + ".");
        }
        out.endList();
        long millisBehind = result.stop() == ReadResult.Stop.MORE ? Math.max(1, now - page.lastArrivalMillis()) : 0;
        out.name("MillisBehindLatest").writeLong(millisBehind);
        return new PageEnd(from.movedTo(result.next()), page.records(), page.bytes(), millisBehind);
    }
}
