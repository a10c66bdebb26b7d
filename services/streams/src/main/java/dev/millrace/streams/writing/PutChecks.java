package dev.millrace.streams.writing;

import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.sharding.HashKey;
import dev.millrace.streams.sharding.SequenceNumber;
import dev.millrace.wire.model.Violations;
import java.math.BigInteger;
import org.jspecify.annotations.Nullable;

/** The rules of a put that depend on its stream. One bad record fails the whole call, before anything is stored. */
final class PutChecks {
    private static final int MAX_BATCH_BYTES = 10 << 20;

    private PutChecks() {}

    static void check(DataStream stream, Put put, boolean batch) {
        Violations violations = new Violations();
        int maxRecordBytes = stream.settings().maxRecordKib() << 10;
        long bytes = 0;
        for (int index = 0; index < put.items().size(); index++) {
            Put.Item item = put.items().get(index);
            if (item.data().length > maxRecordBytes) {
                violations.add(
                        item.data(),
                        PutDecoder.path(batch, index, "data"),
                        "have length less than or equal to " + maxRecordBytes);
            }
            if (item.key().length == 0 && !stream.settings().placesRecords()) {
                violations.addMissing(PutDecoder.path(batch, index, "partitionKey"));
            }
            checkHashKey(item.explicitHashKey());
            bytes += item.size();
        }
        violations.throwIfAny();
        if (batch && bytes > MAX_BATCH_BYTES) {
            throw KinesisErrors.invalidArgument("Records size exceeds 10 MB limit");
        }
        checkOrdering(stream, put.sequenceNumberForOrdering());
    }

    private static void checkHashKey(@Nullable String key) {
        if (key != null && new BigInteger(key).compareTo(HashKey.SPACE) >= 0) {
            throw KinesisErrors.invalidArgument("Invalid ExplicitHashKey. ExplicitHashKey must be in the range:"
                    + " [0, 2^128-1]. Specified value was " + key);
        }
    }

    /**
     * Checks only that SequenceNumberForOrdering is a sequence number. The ordering needs no work: a key's later record
     * goes to the same shard or to a child, and so always has a higher number.
     */
    private static void checkOrdering(DataStream stream, @Nullable String previous) {
        if (previous != null && stream.settings().placesRecords()) {
            throw KinesisErrors.invalidArgument("SequenceNumberForOrdering cannot be used on stream "
                    + stream.arn().inAccount() + ", because its RecordDistributionStrategy is AUTO.");
        }
        if (previous != null && SequenceNumber.parse(previous).isEmpty()) {
            throw KinesisErrors.invalidArgument("ExclusiveMinimumSequenceNumber " + previous
                    + " used in PutRecord on stream " + stream.arn().inAccount() + " is invalid.");
        }
    }
}
