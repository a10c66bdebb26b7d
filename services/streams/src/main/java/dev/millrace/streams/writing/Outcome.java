package dev.millrace.streams.writing;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.streams.activity.StreamActivities;
import dev.millrace.streams.activity.Written;
import dev.millrace.streams.faults.Faults;
import dev.millrace.streams.sharding.SequenceNumber;
import dev.millrace.streams.sharding.ShardIds;
import dev.millrace.streams.sharding.StreamShard;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.codec.Output;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The outcome of one record of a put. Used by one thread at a time. */
final class Outcome implements Written {
    private static final Output.Name SHARD_ID = new Output.Name("ShardId");
    private static final Output.Name SEQUENCE_NUMBER = new Output.Name("SequenceNumber");

    private final Put.Item item;
    private final Faults.@Nullable Effect fault;
    private @Nullable StreamShard shard;
    private @Nullable SequenceNumber number;
    private @Nullable AwsException error;

    Outcome(Put.Item item, Faults.@Nullable Effect fault) {
        this.item = item;
        this.fault = fault;
    }

    Put.Item item() {
        return item;
    }

    Faults.@Nullable Effect fault() {
        return fault;
    }

    void place(StreamShard target) {
        shard = target;
    }

    void stored(long position, long arrivalMillis) {
        number = requireNonNull(shard).numberAt(position, arrivalMillis);
    }

    void fail(AwsException reason) {
        error = reason;
    }

    @Nullable
    AwsException error() {
        return error;
    }

    /** A record whose reply a fault rule drops is still stored. */
    @Override
    public Fate fate() {
        return number != null ? Fate.STORED : requireNonNullElse(StreamActivities.refusalIn(error), Fate.FAILED);
    }

    @Override
    public byte[] key() {
        return item.key();
    }

    @Override
    public int size() {
        return item.size();
    }

    @Override
    public int shardIndex() {
        return requireNonNull(shard).index();
    }

    void writeTo(Output out) throws IOException {
        if (error != null) {
            // An entry's code for a server fault has no "Exception" at its end.
            out.name("ErrorCode").writeString(error.status() >= 500 ? "InternalFailure" : error.type());
            out.name("ErrorMessage").writeString(error.getMessage());
        } else {
            out.name(SEQUENCE_NUMBER).writePlainAscii(requireNonNull(number).ascii());
            out.name(SHARD_ID).writePlainAscii(ShardIds.ascii(number.shard()));
        }
    }
}
