package dev.millrace.streams.listing;

import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.naming.StreamResource;
import dev.millrace.streams.sharding.ShardIds;
import dev.millrace.streams.sharding.StreamShard;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;
import software.amazon.awssdk.services.kinesis.model.ListShardsRequest;
import software.amazon.awssdk.services.kinesis.model.ShardFilter;
import software.amazon.awssdk.services.kinesis.model.ShardFilterType;

/**
 * Which shards a ListShards call asks for. A NextToken holds one, since later pages send nothing else.
 *
 * @param createdMillis the creation time of the stream that is meant, or {@link #ANY_CREATION}
 * @param millis the time of a filter by timestamp
 */
public record ShardQuery(StreamArn stream, long createdMillis, ShardFilterType filter, long millis, String afterShardId)
        implements StreamResource {
    static final long ANY_CREATION = Long.MIN_VALUE;

    static ShardQuery of(StreamArn stream, ListShardsRequest request) {
        Instant created = request.streamCreationTimestamp();
        long createdMillis = created == null ? ANY_CREATION : created.toEpochMilli();
        String after = ShardIds.normalize(Objects.requireNonNullElse(request.exclusiveStartShardId(), ""));
        ShardFilter filter = request.shardFilter();
        if (filter == null) {
            return new ShardQuery(stream, createdMillis, ShardFilterType.FROM_TRIM_HORIZON, 0, after);
        }
        checkMembers(filter);
        if (filter.shardId() != null) {
            after = Collections.max(List.of(after, ShardIds.normalize(filter.shardId())));
        }
        long millis = filter.timestamp() == null ? 0 : filter.timestamp().toEpochMilli();
        return new ShardQuery(stream, createdMillis, filter.type(), millis, after);
    }

    private static void checkMembers(ShardFilter filter) {
        boolean byTime =
                filter.type() == ShardFilterType.AT_TIMESTAMP || filter.type() == ShardFilterType.FROM_TIMESTAMP;
        if (byTime != (filter.timestamp() != null)) {
            throw KinesisErrors.invalidArgument("Timestamp " + (byTime ? "must" : "can only")
                    + " be provided when the ShardFilter Type is AT_TIMESTAMP or FROM_TIMESTAMP.");
        }
        boolean byId = filter.type() == ShardFilterType.AFTER_SHARD_ID;
        if (byId != (filter.shardId() != null)) {
            throw KinesisErrors.invalidArgument("ShardId " + (byId ? "must" : "can only")
                    + " be provided when the ShardFilter Type is AFTER_SHARD_ID.");
        }
    }

    static ShardQuery readFrom(DataInput in) throws IOException {
        return new ShardQuery(
                StreamArn.readFrom(in),
                in.readLong(),
                ShardFilterType.fromValue(in.readUTF()),
                in.readLong(),
                in.readUTF());
    }

    void writeTo(DataOutput out) throws IOException {
        stream.writeTo(out);
        out.writeLong(createdMillis);
        out.writeUTF(filter.toString());
        out.writeLong(millis);
        out.writeUTF(afterShardId);
    }

    ShardQuery continuedAfter(DataStream found, StreamShard last) {
        return new ShardQuery(stream, found.createdMillis(), filter, millis, last.id());
    }

    /** Returns the matching shards, in the order of their ids. */
    Stream<StreamShard> select(DataStream found, long nowMillis) {
        long horizon = Math.max(found.horizon(nowMillis), found.createdMillis());
        long time = Math.max(millis, horizon);
        // At the horizon itself a parent has not expired, and its children would overlap it.
        long openedBy = Math.max(millis, horizon - 1);
        Predicate<StreamShard> matches = switch (filter) {
            case AT_LATEST -> shard -> !shard.closed();
            case AT_TRIM_HORIZON, AT_TIMESTAMP -> shard -> shard.hadOpenedBy(openedBy) && !shard.hadClosedBefore(time);
            default -> shard -> !shard.hadClosedBefore(time);
        };
        return found.shards().all().stream()
                .filter(matches)
                .filter(shard -> shard.id().compareTo(afterShardId) > 0);
    }
}
