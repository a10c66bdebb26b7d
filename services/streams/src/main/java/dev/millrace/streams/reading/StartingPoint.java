package dev.millrace.streams.reading;

import static java.util.Objects.requireNonNull;

import dev.millrace.store.Logs;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.sharding.SequenceNumber;
import dev.millrace.streams.sharding.ShardIds;
import dev.millrace.streams.sharding.StreamShard;
import dev.millrace.wire.AwsException;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;

/** Where a reader asks to start, in one of the five ways. */
public record StartingPoint(
        ShardIteratorType type,
        @Nullable String sequenceNumber,
        @Nullable Instant timestamp) {

    /** Runs the checks that do not depend on the stream. */
    public void check(long nowMillis) {
        boolean byNumber =
                type == ShardIteratorType.AT_SEQUENCE_NUMBER || type == ShardIteratorType.AFTER_SEQUENCE_NUMBER;
        if (byNumber != (sequenceNumber != null)) {
            throw KinesisErrors.invalidArgument(
                    "Must either specify (1) AT_SEQUENCE_NUMBER or AFTER_SEQUENCE_NUMBER and"
                            + " StartingSequenceNumber or (2) TRIM_HORIZON or LATEST and no StartingSequenceNumber. Request specified "
                            + type
                            + (byNumber ? " and no StartingSequenceNumber." : " and also a StartingSequenceNumber."));
        }
        if (type != ShardIteratorType.AT_TIMESTAMP) {
            return;
        }
        if (timestamp == null) {
            throw KinesisErrors.invalidArgument("Must specify timestampInMillis parameter for iterator of type"
                    + " AT_TIMESTAMP. Current request has no timestamp parameter.");
        }
        if (timestamp.toEpochMilli() > nowMillis) {
            throw KinesisErrors.invalidArgument("The timestampInMillis parameter cannot be greater than the"
                    + " currentTimestampInMillis. timestampInMillis: " + timestamp.toEpochMilli()
                    + ", currentTimestampInMillis: " + nowMillis);
        }
    }

    /** Finds the position in the log. May block. Expired records are left for the read to pass over. */
    long positionIn(DataStream stream, StreamShard shard, Logs logs) {
        return switch (type) {
            case TRIM_HORIZON -> 0;
            case LATEST -> logs.end(stream.log(), shard.index());
            case AT_TIMESTAMP ->
                logs.positionAt(
                        stream.log(), shard.index(), requireNonNull(timestamp).toEpochMilli());
            // A made-up number past the end must not make its reader skip the records that come next.
            default ->
                Math.min(
                        numberIn(stream.arn(), shard).startPosition(type == ShardIteratorType.AFTER_SEQUENCE_NUMBER),
                        logs.end(stream.log(), shard.index()));
        };
    }

    private SequenceNumber numberIn(StreamArn stream, StreamShard shard) {
        SequenceNumber number =
                SequenceNumber.parse(requireNonNull(sequenceNumber)).orElseThrow(() -> invalid(stream, shard, "."));
        if (number.shard() != shard.index()) {
            throw KinesisErrors.invalidArgument("Invalid StartingSequenceNumber. It encodes "
                    + ShardIds.format(number.shard()) + ", while it was used in a call to a shard with " + shard.id());
        }
        if (number.epoch() != shard.epoch()) {
            throw invalid(stream, shard, " because it did not come from this stream.");
        }
        return number;
    }

    private AwsException invalid(StreamArn stream, StreamShard shard, String ending) {
        return KinesisErrors.invalidArgument(
                "StartingSequenceNumber " + sequenceNumber + " used in GetShardIterator on shard " + shard.id()
                        + " in stream " + stream.inAccount() + " is invalid" + ending);
    }
}
