package dev.millrace.acceptance.model;

import static dev.millrace.acceptance.harness.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.Subscriber;
import dev.millrace.acceptance.harness.TestStream;
import java.util.ArrayList;
import java.util.List;
import software.amazon.awssdk.services.kinesis.KinesisAsyncClient;
import software.amazon.awssdk.services.kinesis.model.Record;
import software.amazon.awssdk.services.kinesis.model.ResourceInUseException;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;
import software.amazon.awssdk.services.kinesis.model.StartingPosition;
import software.amazon.awssdk.services.kinesis.model.SubscribeToShardEvent;

final class SubscribingReader extends LineageReader {
    // Each read hangs up, and the server closes a connection that does so more than 200 times in 30 s.
    private static final int READS_PER_CLIENT = 100;

    private final String consumerArn;
    private Server connectedTo;
    private KinesisAsyncClient client;
    private int reads;

    SubscribingReader(String consumerArn) {
        this.consumerArn = consumerArn;
    }

    @Override
    Stretch read(Server server, TestStream stream, String shardId, String checkpoint) {
        StartingPosition start = Subscriber.at(
                checkpoint == null ? ShardIteratorType.TRIM_HORIZON : ShardIteratorType.AFTER_SEQUENCE_NUMBER,
                checkpoint);
        List<Record> records = new ArrayList<>();
        try (Subscriber subscriber = subscribeOnceTheLastHasGone(server, shardId, start)) {
            while (true) {
                SubscribeToShardEvent event = subscriber.next();
                records.addAll(event.records());
                assertThat(event.childShards().isEmpty()).isEqualTo(event.continuationSequenceNumber() != null);
                if (event.millisBehindLatest() == 0) {
                    return new Stretch(records, event.continuationSequenceNumber(), event.childShards());
                }
            }
        }
    }

    private Subscriber subscribeOnceTheLastHasGone(Server server, String shardId, StartingPosition start) {
        if (reads++ % READS_PER_CLIENT == 0 || !server.equals(connectedTo)) {
            connectedTo = server;
            client = server.client(KinesisAsyncClient.builder());
        }
        return eventually()
                .ignoreException(ResourceInUseException.class)
                .until(() -> new Subscriber(client, consumerArn, shardId, start), subscriber -> true);
    }
}
