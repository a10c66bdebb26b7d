package dev.millrace.delivery.kinesis;

import dev.millrace.delivery.source.LogSource;
import dev.millrace.delivery.source.ShardSnapshot;
import dev.millrace.delivery.source.SourceShard;
import dev.millrace.store.Logs;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.sharding.ShardMap;
import dev.millrace.streams.sharding.StreamShard;
import java.util.List;
import java.util.Optional;

/** A Kinesis stream as a source, with the shards and the retention that one description of the stream gives. */
public class StreamLogSource extends LogSource {
    public StreamLogSource(Logs logs, DataStream stream) {
        super(logs, stream.log(), shardsOf(stream.shards()), stream::horizon);
    }

    /** Returns a view that converts a shard only when it is asked for, because each step of a delivery makes one. */
    private static ShardSnapshot shardsOf(ShardMap map) {
        return new ShardSnapshot() {
            @Override
            public List<SourceShard> all() {
                return map.all().stream().map(StreamLogSource::shardOf).toList();
            }

            @Override
            public Optional<SourceShard> find(int index) {
                return map.find(index).map(StreamLogSource::shardOf);
            }

            @Override
            public int openCount() {
                return map.open().size();
            }

            @Override
            public int nextIndex() {
                return map.nextIndex();
            }
        };
    }

    private static SourceShard shardOf(StreamShard shard) {
        return new SourceShard(shard.index(), shard.epoch(), shard.parents(), shard.closed());
    }
}
