package dev.millrace.streams.reading;

import dev.millrace.store.LogId;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.naming.StreamResource;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.UUID;

/** A place in one shard of one stream. A shard iterator holds one. */
public record Cursor(StreamArn stream, LogId log, int shard, long position) implements StreamResource {

    static Cursor readFrom(DataInput in) throws IOException {
        return new Cursor(
                StreamArn.readFrom(in), new LogId(new UUID(in.readLong(), in.readLong())), in.readInt(), in.readLong());
    }

    void writeTo(DataOutput out) throws IOException {
        stream.writeTo(out);
        out.writeLong(log.value().getMostSignificantBits());
        out.writeLong(log.value().getLeastSignificantBits());
        out.writeInt(shard);
        out.writeLong(position);
    }

    Cursor movedTo(long next) {
        return new Cursor(stream, log, shard, next);
    }
}
