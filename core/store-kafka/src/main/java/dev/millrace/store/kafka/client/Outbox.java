package dev.millrace.store.kafka.client;

import dev.millrace.base.Threads;
import dev.millrace.store.StoreException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/** Sends small messages to Kafka in order, on its own thread, because a producer may block and the callers must not. */
public final class Outbox implements AutoCloseable {
    private static final int MAX_QUEUED = 10_000;

    private final Producer<byte[], byte[]> producer;
    private final ExecutorService thread = Threads.pool("outbox", 1, MAX_QUEUED);

    public Outbox(Producer<byte[], byte[]> producer) {
        this.producer = producer;
    }

    /** Completes with the message's offset once it is replicated, or fails with a {@link StoreException}. */
    public CompletableFuture<Long> send(TopicPartition to, byte[] message) {
        CompletableFuture<Long> sent = new CompletableFuture<>();
        try {
            thread.execute(
                    () -> Sends.send(producer, new ProducerRecord<>(to.topic(), to.partition(), null, message), sent));
        } catch (RejectedExecutionException e) {
            sent.completeExceptionally(new StoreException("Too much is waiting to be written to Kafka"));
        }
        return sent;
    }

    @Override
    public void close() {
        // The producer is closed first. That ends a blocked send, and fails the queued sends at once.
        producer.close(Duration.ofSeconds(1));
        Threads.drain(thread);
    }
}
