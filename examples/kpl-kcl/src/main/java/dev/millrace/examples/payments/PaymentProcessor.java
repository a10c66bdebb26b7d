package dev.millrace.examples.payments;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import software.amazon.kinesis.exceptions.KinesisClientLibException;
import software.amazon.kinesis.lifecycle.events.InitializationInput;
import software.amazon.kinesis.lifecycle.events.LeaseLostInput;
import software.amazon.kinesis.lifecycle.events.ProcessRecordsInput;
import software.amazon.kinesis.lifecycle.events.ShardEndedInput;
import software.amazon.kinesis.lifecycle.events.ShutdownRequestedInput;
import software.amazon.kinesis.processor.ShardRecordProcessor;
import software.amazon.kinesis.retrieval.KinesisClientRecord;

/**
 * Books the payments of one shard.
 *
 * <p>If {@link #processRecords} throws, the KCL logs that and goes on with the next batch, whose checkpoint then passes
 * over the records that were left. So every failure is dealt with here.
 */
final class PaymentProcessor implements ShardRecordProcessor {
    private static final Duration RETRY_PAUSE = Duration.ofMillis(100);

    private final Ledger ledger;
    private final Runnable afterRecord;

    PaymentProcessor(Ledger ledger, Runnable afterRecord) {
        this.ledger = ledger;
        this.afterRecord = afterRecord;
    }

    @Override
    public void initialize(InitializationInput input) {
        System.out.println("Reading " + input.shardId());
    }

    @Override
    public void processRecords(ProcessRecordsInput batch) {
        for (KinesisClientRecord record : batch.records()) {
            String text = UTF_8.decode(record.data()).toString();
            try {
                book(Payment.parse(text));
            } catch (IllegalArgumentException malformed) {
                // No retry would help, and the records behind it must not wait for ever.
                ledger.reject(text);
            }
            afterRecord.run();
        }
        try {
            batch.checkpointer().checkpoint();
        } catch (KinesisClientLibException e) {
            // At worst the batch comes again, which the ledger does not mind.
            System.out.println("No checkpoint this time: " + e.getMessage());
        }
    }

    /** Holds up the shard until the ledger is back, since going on would lose the payment. */
    private void book(Payment payment) {
        while (true) {
            try {
                ledger.book(payment);
                return;
            } catch (IOException e) {
                System.out.println("Retrying payment " + payment.id() + ": " + e.getMessage());
                LockSupport.parkNanos(RETRY_PAUSE.toNanos());
            }
        }
    }

    /** The shard's children are not read until this checkpoint is stored. Here the KCL does call again after a throw. */
    @Override
    public void shardEnded(ShardEndedInput input) {
        try {
            input.checkpointer().checkpoint();
        } catch (KinesisClientLibException e) {
            throw new IllegalStateException("Cannot mark the shard as finished", e);
        }
    }

    // Every batch has had its checkpoint, so neither of these has anything to save.

    @Override
    public void leaseLost(LeaseLostInput input) {}

    @Override
    public void shutdownRequested(ShutdownRequestedInput input) {}
}
