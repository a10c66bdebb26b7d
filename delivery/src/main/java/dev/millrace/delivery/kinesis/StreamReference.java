package dev.millrace.delivery.kinesis;

import dev.millrace.store.LogId;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.naming.StreamArn;

/** The stream that a delivery reads. The log's id distinguishes it from a later stream of the same name. This is a stored format. */
public record StreamReference(StreamArn stream, LogId log) {
    /** Returns the prefix of the state keys that belong to the stream. */
    public String key() {
        return stream.scope().key() + log + "/";
    }

    public static StreamReference of(DataStream stream) {
        return new StreamReference(stream.arn(), stream.log());
    }
}
