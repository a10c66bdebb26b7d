package dev.millrace.bench.sdk;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.bench.endpoint.Endpoint;
import dev.millrace.bench.load.Batch;
import dev.millrace.bench.load.BenchFailure;
import dev.millrace.bench.load.Client;
import dev.millrace.bench.load.Load;
import dev.millrace.bench.load.Outcome;
import dev.millrace.bench.load.Page;
import dev.millrace.bench.load.Put;
import dev.millrace.bench.load.Rotation;
import dev.millrace.bench.load.Workload;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.kinesis.KinesisClient;
import software.amazon.awssdk.services.kinesis.model.GetRecordsResponse;
import software.amazon.awssdk.services.kinesis.model.PutRecordsRequestEntry;
import software.amazon.awssdk.services.kinesis.model.PutRecordsResponse;
import software.amazon.awssdk.services.kinesis.model.PutRecordsResultEntry;

/** Calls through one synchronous SDK client, from a thread for each connection. The SDK's own retries are unseen. */
public final class SdkDriver implements Client {
    private final Endpoint endpoint;
    private final Workload workload;
    private final Rotation<Put> puts;
    private final KinesisClient kinesis;
    private final List<ExecutorService> threads = new ArrayList<>();

    public SdkDriver(Endpoint endpoint, Workload workload, List<Put> puts) {
        this.endpoint = endpoint;
        this.workload = workload;
        this.puts = new Rotation<>(puts);
        this.kinesis = endpoint.sdkClient(workload.connections());
    }

    @Override
    public Connection connect() {
        ExecutorService thread = Executors.newSingleThreadExecutor();
        threads.add(thread);
        return new Connection() {
            @Override
            public CompletableFuture<Outcome> put() {
                return CompletableFuture.supplyAsync(() -> write(puts.next()), thread);
            }

            @Override
            public CompletableFuture<Page> getRecords(String iterator) {
                return CompletableFuture.supplyAsync(() -> read(iterator), thread);
            }
        };
    }

    @Override
    public void close() {
        threads.forEach(ExecutorService::shutdownNow);
        kinesis.close();
    }

    private Outcome write(Put put) {
        try {
            return workload.load() == Load.PUT_RECORD ? putRecord(put) : putRecords(put);
        } catch (SdkException e) {
            return refusal(e);
        }
    }

    private Outcome putRecord(Put put) {
        Batch.Entry entry = put.batch().entries().get(0);
        kinesis.putRecord(request -> request.streamName(put.stream())
                .partitionKey(entry.partitionKey())
                .data(SdkBytes.fromByteArrayUnsafe(entry.data())));
        return Outcome.done(1, entry.data().length);
    }

    private Outcome putRecords(Put put) {
        List<PutRecordsRequestEntry> entries = put.batch().entries().stream()
                .map(entry -> PutRecordsRequestEntry.builder()
                        .partitionKey(entry.partitionKey())
                        .data(SdkBytes.fromByteArrayUnsafe(entry.data()))
                        .build())
                .toList();
        PutRecordsResponse reply =
                kinesis.putRecords(request -> request.streamName(put.stream()).records(entries));
        List<String> errors = reply.records().stream()
                .map(PutRecordsResultEntry::errorCode)
                .filter(Objects::nonNull)
                .toList();
        return Outcome.ofEntries(
                workload,
                reply.records().size(),
                Math.max(errors.size(), requireNonNullElse(reply.failedRecordCount(), 0)),
                errors.stream().filter(Outcome::isThrottling).count());
    }

    private Page read(String iterator) {
        try {
            GetRecordsResponse reply = kinesis.getRecords(
                    request -> request.shardIterator(iterator).limit(workload.recordsPerCall()));
            long bytes = reply.records().stream()
                    .mapToLong(record -> record.data().asByteArrayUnsafe().length)
                    .sum();
            return Page.of(
                    Outcome.done(reply.records().size(), bytes),
                    reply.nextShardIterator(),
                    requireNonNullElse(reply.millisBehindLatest(), 0L));
        } catch (SdkException e) {
            return new Page(refusal(e), iterator);
        }
    }

    private Outcome refusal(SdkException failure) {
        if (failure instanceof AwsServiceException error) {
            return Outcome.ofError(
                    workload,
                    error.statusCode(),
                    requireNonNullElse(error.awsErrorDetails().errorCode(), ""),
                    requireNonNullElse(error.awsErrorDetails().errorMessage(), ""));
        }
        throw new BenchFailure("%s failed at %s".formatted(workload.load().operation(), endpoint.uri()), failure);
    }
}
