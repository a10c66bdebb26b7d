package dev.millrace.streams.catalog;

import dev.millrace.streams.naming.ConsumerArn;
import dev.millrace.streams.naming.StreamResource;

/**
 * The keys of values that belong to a stream or a consumer and go when it goes, such as its tags.
 *
 * <p>They are written only in a {@link Catalog#update} of their stream, so none can appear after its owner has gone.
 */
public final class Attachments {
    public static final String PREFIX = "attachments/";

    private Attachments() {}

    /** Returns the key of one kind of value. It throws AWS's error if {@code owner} is a consumer that is absent. */
    public static String key(DataStream stream, StreamResource owner, String kind) {
        return owner instanceof ConsumerArn consumer
                ? prefix(stream, stream.consumers().require(consumer)) + kind
                : prefix(stream) + kind;
    }

    static String prefix(DataStream stream) {
        return PREFIX + stream.arn().scope().key() + stream.log() + "/";
    }

    static String prefix(DataStream stream, StreamConsumer consumer) {
        return prefix(stream) + "consumer/" + consumer.name() + ":" + consumer.createdSecond() + "/";
    }
}
