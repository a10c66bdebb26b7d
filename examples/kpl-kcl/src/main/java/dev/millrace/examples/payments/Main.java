package dev.millrace.examples.payments;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import software.amazon.awssdk.services.kinesis.KinesisAsyncClient;

/** Sends payments, some of them twice and one garbled, and books each exactly once. */
public final class Main {
    private static final String STREAM = "payments";
    private static final List<String> ACCOUNTS = List.of("ada", "brian", "grace", "ken");
    private static final int PAYMENTS = 1000;

    private Main() {}

    /** Takes the server's port and its certificate. */
    public static void main(String[] arguments) throws Exception {
        Millrace millrace = new Millrace(Integer.parseInt(arguments[0]), Path.of(arguments[1]));
        try (KinesisAsyncClient kinesis = millrace.client(KinesisAsyncClient.builder())) {
            kinesis.createStream(request -> request.streamName(STREAM).shardCount(2))
                    .join();
        }

        int sent = produce(millrace);
        System.out.println("Sent " + sent + " records. A new KCL application takes up to a minute to start.");

        Ledger ledger = new Ledger();
        CountDownLatch unread = new CountDownLatch(sent);
        Consumer consumer = new Consumer(millrace, STREAM, () -> new PaymentProcessor(ledger, unread::countDown));
        unread.await();
        consumer.close();
        System.out.println(ledger);

        // The KCL leaves threads behind.
        System.exit(0);
    }

    private static int produce(Millrace millrace) throws ExecutionException, InterruptedException {
        try (Producer producer = new Producer(millrace, STREAM)) {
            producer.send("ada", "not a payment");
            for (int id = 0; id < PAYMENTS; id++) {
                Payment payment = new Payment(id, ACCOUNTS.get(id % ACCOUNTS.size()), 100);
                producer.send(payment.account(), payment.text());
                if (id % 10 == 0) {
                    // As after a reply that was lost.
                    producer.send(payment.account(), payment.text());
                }
            }
            return producer.awaitAcknowledgements();
        }
    }
}
