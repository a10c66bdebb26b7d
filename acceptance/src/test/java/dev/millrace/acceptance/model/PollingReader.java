package dev.millrace.acceptance.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import software.amazon.awssdk.services.kinesis.model.GetRecordsRequest;
import software.amazon.awssdk.services.kinesis.model.GetRecordsResponse;
import software.amazon.awssdk.services.kinesis.model.Record;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;

final class PollingReader extends LineageReader {
    private final Random random;

    PollingReader(Random random) {
        this.random = random;
    }

    @Override
    Stretch read(Server server, TestStream stream, String shardId, String checkpoint) {
        String iterator = stream.iterator(
                checkpoint == null ? ShardIteratorType.TRIM_HORIZON : ShardIteratorType.AFTER_SEQUENCE_NUMBER,
                request -> request.shardId(shardId).startingSequenceNumber(checkpoint));
        List<Record> records = new ArrayList<>();
        while (true) {
            GetRecordsResponse page = stream.kinesis()
                    .getRecords(GetRecordsRequest.builder()
                            .shardIterator(iterator)
                            .limit(1 + random.nextInt(40))
                            .build());
            records.addAll(page.records());
            iterator = page.nextShardIterator();
            assertThat(page.childShards().isEmpty()).isEqualTo(iterator != null);
            if (page.millisBehindLatest() == 0) {
                return new Stretch(
                        records,
                        records.isEmpty()
                                ? checkpoint
                                : records.get(records.size() - 1).sequenceNumber(),
                        page.childShards());
            }
        }
    }
}
