package dev.millrace.examples.payments;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import software.amazon.kinesis.producer.KinesisProducer;
import software.amazon.kinesis.producer.UserRecordResult;

/** Sends payments with the KPL, which packs many into each Kinesis record. */
final class Producer implements AutoCloseable {
    private final KinesisProducer kpl;
    private final String stream;
    private final List<Future<UserRecordResult>> results = new ArrayList<>();

    Producer(Millrace millrace, String stream) {
        this.kpl = new KinesisProducer(millrace.producerSettings());
        this.stream = stream;
    }

    void send(String key, String text) {
        results.add(kpl.addUserRecord(stream, key, UTF_8.encode(text)));
    }

    /** Returns how many were sent. The KPL retries by itself, and that it gave up shows only in a future. */
    int awaitAcknowledgements() throws ExecutionException, InterruptedException {
        for (Future<UserRecordResult> result : results) {
            result.get();
        }
        return results.size();
    }

    @Override
    public void close() {
        kpl.destroy();
    }
}
