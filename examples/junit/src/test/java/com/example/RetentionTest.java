package com.example;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.millrace.api.Millrace;
import dev.millrace.api.MillraceExtension;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.services.kinesis.KinesisAsyncClient;

@ExtendWith(MillraceExtension.class)
class RetentionTest {
    @Test
    void anOrderIsGoneAfterADay(Millrace millrace) {
        try (KinesisAsyncClient kinesis = Clients.kinesisOf(millrace)) {
            kinesis.createStream(create -> create.streamName("orders").shardCount(1))
                    .join();
            kinesis.putRecord(
                            put -> put.streamName("orders").partitionKey("ada").data(SdkBytes.fromUtf8String("order")))
                    .join();
            assertEquals(1, countOrders(kinesis));

            millrace.advanceClock(Duration.ofHours(25));

            assertEquals(0, countOrders(kinesis));
        }
    }

    private static int countOrders(KinesisAsyncClient kinesis) {
        return kinesis.getShardIterator(from -> from.streamName("orders")
                        .shardId("shardId-000000000000")
                        .shardIteratorType("TRIM_HORIZON"))
                .thenCompose(start -> kinesis.getRecords(read -> read.shardIterator(start.shardIterator())))
                .join()
                .records()
                .size();
    }
}
