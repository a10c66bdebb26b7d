package dev.millrace.cli.client;

import java.time.Instant;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.kinesis.model.ExpiredIteratorException;
import software.amazon.awssdk.services.kinesis.model.GetRecordsResponse;
import software.amazon.awssdk.services.kinesis.model.Shard;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;

/** A position in one shard that survives the expiry of its iterators. Used by one thread at a time. */
final class ShardCursor {
    private final Connection connection;
    private final StreamName stream;
    private final Shard shard;
    private final Start resumption;
    private @Nullable String lastSequenceNumber;
    private @Nullable String iterator;

    ShardCursor(Connection connection, StreamName stream, Shard shard, Start start, Instant now) {
        this.connection = connection;
        this.stream = stream;
        this.shard = shard;
        // A new iterator starts at a time, because asking for LATEST again would skip the records that have arrived
        // since.
        this.resumption = start.equals(Start.LATEST) ? Start.at(now) : start;
        this.iterator = seek(start);
    }

    Shard shard() {
        return shard;
    }

    /** Whether the shard is closed, and all of it has been read. */
    boolean isAtEnd() {
        return iterator == null;
    }

    GetRecordsResponse next() {
        GetRecordsResponse page;
        try {
            page = read();
        } catch (ClientException e) {
            if (!(e.getCause() instanceof ExpiredIteratorException)) {
                throw e;
            }
            iterator = seek(resumption);
            page = read();
        }
        if (!page.records().isEmpty()) {
            lastSequenceNumber = page.records().get(page.records().size() - 1).sequenceNumber();
        }
        iterator = page.nextShardIterator();
        return page;
    }

    private GetRecordsResponse read() {
        return connection.call(kinesis ->
                kinesis.getRecords(request -> request.streamARN(stream.arn()).shardIterator(iterator)));
    }

    private String seek(Start start) {
        return connection.call(kinesis -> kinesis.getShardIterator(request -> {
                    request.streamName(stream.name()).streamARN(stream.arn()).shardId(shard.shardId());
                    if (lastSequenceNumber == null) {
                        request.shardIteratorType(start.type()).timestamp(start.time());
                    } else {
                        request.shardIteratorType(ShardIteratorType.AFTER_SEQUENCE_NUMBER)
                                .startingSequenceNumber(lastSequenceNumber);
                    }
                })
                .shardIterator());
    }
}
