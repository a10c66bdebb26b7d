package dev.millrace.cli.client;

import java.time.Instant;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;

/** Where a tail begins. It has a time only if its type takes one. */
public record Start(ShardIteratorType type, @Nullable Instant time) {
    public static final Start OLDEST = new Start(ShardIteratorType.TRIM_HORIZON, null);
    public static final Start LATEST = new Start(ShardIteratorType.LATEST, null);

    public static Start at(Instant time) {
        return new Start(ShardIteratorType.AT_TIMESTAMP, time);
    }
}
