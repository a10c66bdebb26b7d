package dev.millrace.delivery.consumer;

import dev.millrace.delivery.source.Source;
import dev.millrace.delivery.source.SourceRecord;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** What a {@link ConsumerLoop} reads. Any thread may use it. */
public interface ConsumerSource {
    /** Returns the source as it is now, without blocking. Throws a CancellationException if the source is gone. */
    Snapshot snapshot();

    /** Is called about twice a second, even while nothing is read. It must not block. */
    default void tick() {}

    /** A {@link Source}, with what a consumer needs in addition. {@link #noteTaken} charges the read limit. */
    interface Snapshot extends Source {
        /** Throws a Refusal unless the consumer may read. */
        void requireAccess();

        /** Returns how many bytes the read limit allows from a shard now. */
        long allowance(int shard);

        /** Returns the position of a shard's first record that arrived at or after a time. */
        long positionAt(int shard, long millis);

        /** Completes when this snapshot is out of date. */
        CompletableFuture<Void> awaitChange();

        /** Visits the user records that a stored record holds, or else the record itself. */
        void unpack(SourceRecord record, Consumer<SourceRecord> visitor);
    }
}
