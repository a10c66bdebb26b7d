package dev.millrace.delivery.kinesis;

import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.delivery.source.SourceShard;
import dev.millrace.streams.aggregation.Aggregate;
import dev.millrace.streams.sharding.SequenceNumber;
import dev.millrace.streams.sharding.ShardIds;
import java.util.function.Consumer;

/** Describes records as Kinesis does. Events and error lines use these forms for the records of every kind of source. */
public final class KinesisRecords {
    private KinesisRecords() {}

    public static String sequenceNumber(SourceRecord record) {
        SourceShard shard = record.shard();
        return new SequenceNumber(shard.epoch(), shard.index(), record.position(), false, record.arrivalMillis() / 1000)
                .toString();
    }

    public static String shardId(SourceRecord record) {
        return ShardIds.format(record.shard().index());
    }

    /** Visits each user record of a KPL aggregate. Any other record is visited as it is. */
    public static void unpack(SourceRecord record, Consumer<SourceRecord> visitor) {
        Aggregate aggregate = Aggregate.parse(record.data());
        if (aggregate == null) {
            visitor.accept(record);
        } else {
            aggregate.forEach(userRecordsOf(record, visitor));
        }
    }

    static Aggregate.Visitor userRecordsOf(SourceRecord record, Consumer<SourceRecord> visitor) {
        return (index, key, data) -> visitor.accept(
                new SourceRecord(record.shard(), record.position(), record.arrivalMillis(), index, key, data));
    }
}
