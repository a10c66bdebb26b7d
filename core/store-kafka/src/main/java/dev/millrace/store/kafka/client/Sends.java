package dev.millrace.store.kafka.client;

import dev.millrace.store.StoreException;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;

/** Turns the three ways in which a producer reports an outcome into one future. */
public final class Sends {
    private Sends() {}

    /** Completes {@code offset}, or fails it with a {@link StoreException}. It blocks while the producer does. */
    @SuppressWarnings("FutureReturnValueIgnored") // The callback hears the same.
    public static void send(
            Producer<byte[], byte[]> producer, ProducerRecord<byte[], byte[]> record, CompletableFuture<Long> offset) {
        Callback callback = (stored, failure) -> {
            if (failure == null) {
                offset.complete(stored.offset());
            } else {
                offset.completeExceptionally(KafkaCalls.failure("Cannot write to Kafka", failure));
            }
        };
        try {
            producer.send(record, callback);
        } catch (KafkaException | IllegalStateException e) {
            offset.completeExceptionally(KafkaCalls.failure("Cannot write to Kafka", e));
        }
    }
}
