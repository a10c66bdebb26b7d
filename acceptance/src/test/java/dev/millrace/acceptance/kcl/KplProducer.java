package dev.millrace.acceptance.kcl;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.acceptance.harness.TestStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import software.amazon.awssdk.services.kinesis.KinesisClient;
import software.amazon.kinesis.producer.Attempt;
import software.amazon.kinesis.producer.KinesisProducer;
import software.amazon.kinesis.producer.KinesisProducerConfiguration;
import software.amazon.kinesis.producer.UserRecordResult;

/**
 * Sends numbered lines with the KPL, faster than four shards take them, and doubles the shards while some are on their
 * way. It prints why attempts failed, and exits with an error unless every record was acknowledged.
 */
public final class KplProducer {
    static final int RECORDS = 20_000;

    private static final int RECORD_BYTES = 1000;

    private KplProducer() {}

    /** Takes the port, the port for metrics, the certificate and the stream. */
    public static void main(String[] arguments) throws ExecutionException, InterruptedException {
        int port = Integer.parseInt(arguments[0]);
        String stream = arguments[3];
        KinesisProducer producer = new KinesisProducer(new KinesisProducerConfiguration()
                .setRegion("us-east-1")
                .setCredentialsProvider(Libraries.CREDENTIALS)
                .setCaCertFile(arguments[2])
                .setKinesisEndpoint("127.0.0.1")
                .setKinesisPort(port)
                .setStsEndpoint("127.0.0.1")
                .setStsPort(port)
                .setCloudwatchEndpoint("127.0.0.1")
                .setCloudwatchPort(Integer.parseInt(arguments[1]))
                // By default the first upload is after a minute.
                .setMetricsUploadDelay(1000)
                .setRecordTtl(Duration.ofMinutes(2).toMillis()));
        try (KinesisClient kinesis = Libraries.at(port, KinesisClient.builder()).build()) {
            List<Future<UserRecordResult>> results = new ArrayList<>();
            for (int number = 0; number < RECORDS; number++) {
                // The last quarter is held back, so that some is left for the children however slow the reshard is.
                if (number == RECORDS * 3 / 4) {
                    results.get(RECORDS / 2).get();
                    new TestStream(kinesis, stream).warmTo(8);
                }
                String line = ("%-" + (RECORD_BYTES - 1) + "d\n").formatted(number);
                results.add(producer.addUserRecord(stream, "key-" + number, UTF_8.encode(line)));
            }

            Set<String> failures = new HashSet<>();
            for (Future<UserRecordResult> result : results) {
                result.get().getAttempts().stream()
                        .filter(attempt -> !attempt.isSuccessful())
                        .map(Attempt::getErrorCode)
                        .forEach(failures::add);
            }
            System.out.println(failures);
        } finally {
            producer.destroy();
        }
    }
}
