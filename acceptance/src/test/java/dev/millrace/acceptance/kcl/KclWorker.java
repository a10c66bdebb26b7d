package dev.millrace.acceptance.kcl;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import software.amazon.awssdk.arns.Arn;
import software.amazon.awssdk.core.interceptor.Context;
import software.amazon.awssdk.core.interceptor.ExecutionAttributes;
import software.amazon.awssdk.core.interceptor.ExecutionInterceptor;
import software.amazon.awssdk.services.cloudwatch.CloudWatchAsyncClient;
import software.amazon.awssdk.services.dynamodb.DynamoDbAsyncClient;
import software.amazon.awssdk.services.dynamodb.model.Tag;
import software.amazon.awssdk.services.kinesis.KinesisAsyncClient;
import software.amazon.kinesis.common.ConfigsBuilder;
import software.amazon.kinesis.common.InitialPositionInStream;
import software.amazon.kinesis.common.InitialPositionInStreamExtended;
import software.amazon.kinesis.common.LeaseCleanupConfig;
import software.amazon.kinesis.common.StreamConfig;
import software.amazon.kinesis.common.StreamIdentifier;
import software.amazon.kinesis.coordinator.Scheduler;
import software.amazon.kinesis.exceptions.KinesisClientLibException;
import software.amazon.kinesis.leases.LeaseManagementConfig;
import software.amazon.kinesis.lifecycle.events.InitializationInput;
import software.amazon.kinesis.lifecycle.events.LeaseLostInput;
import software.amazon.kinesis.lifecycle.events.ProcessRecordsInput;
import software.amazon.kinesis.lifecycle.events.ShardEndedInput;
import software.amazon.kinesis.lifecycle.events.ShutdownRequestedInput;
import software.amazon.kinesis.processor.FormerStreamsLeasesDeletionStrategy;
import software.amazon.kinesis.processor.MultiStreamTracker;
import software.amazon.kinesis.processor.RecordProcessorCheckpointer;
import software.amazon.kinesis.processor.ShardRecordProcessor;
import software.amazon.kinesis.processor.SingleStreamTracker;
import software.amazon.kinesis.processor.StreamTracker;
import software.amazon.kinesis.retrieval.KinesisClientRecord;
import software.amazon.kinesis.retrieval.RetrievalConfig;
import software.amazon.kinesis.retrieval.polling.PollingConfig;

/**
 * A KCL worker that appends each record's text to a journal, and then checkpoints. It throws at {@link #POISON}. Its
 * waits are shortened, and its metrics settings are the defaults.
 */
public final class KclWorker implements ShardRecordProcessor {
    static final String POISON = "poison";
    static final String METRICS_TAKEN = "The metrics were taken";

    private final String id;
    private final Path journal;

    public enum Retrieval {
        POLLING,
        FAN_OUT
    }

    private KclWorker(String id, Path journal) {
        this.id = id;
        this.journal = journal;
    }

    /** Takes the port, the application, the worker's id, the retrieval, the journal, and one or more streams. */
    public static void main(String[] arguments) {
        int port = Integer.parseInt(arguments[0]);
        String id = arguments[2];
        KinesisAsyncClient kinesis =
                Libraries.at(port, KinesisAsyncClient.builder()).build();
        ConfigsBuilder configs = new ConfigsBuilder(
                tracker(kinesis, List.of(arguments).subList(5, arguments.length)),
                arguments[1],
                kinesis,
                Libraries.at(port, DynamoDbAsyncClient.builder()).build(),
                Libraries.at(port, CloudWatchAsyncClient.builder())
                        .overrideConfiguration(settings -> settings.addExecutionInterceptor(new MetricsWitness()))
                        .build(),
                id,
                () -> new KclWorker(id, Path.of(arguments[4])));
        RetrievalConfig retrieval = configs.retrievalConfig();
        if (Retrieval.valueOf(arguments[3]) == Retrieval.POLLING) {
            retrieval.retrievalSpecificConfig(new PollingConfig(kinesis).idleTimeBetweenReadsInMillis(250));
        }
        new Scheduler(
                        configs.checkpointConfig(),
                        configs.coordinatorConfig()
                                .parentShardPollIntervalMillis(250)
                                .shardConsumerDispatchPollIntervalMillis(100),
                        leases(configs),
                        configs.lifecycleConfig(),
                        configs.metricsConfig(),
                        configs.processorConfig(),
                        retrieval)
                .run();
    }

    private static StreamTracker tracker(KinesisAsyncClient kinesis, List<String> streams) {
        InitialPositionInStreamExtended start =
                InitialPositionInStreamExtended.newInitialPosition(InitialPositionInStream.TRIM_HORIZON);
        if (streams.size() == 1) {
            return new SingleStreamTracker(streams.get(0), start);
        }
        List<StreamConfig> all = streams.stream()
                .map(name -> kinesis.describeStreamSummary(request -> request.streamName(name))
                        .join()
                        .streamDescriptionSummary())
                .map(summary -> StreamIdentifier.multiStreamInstance(
                        Arn.fromString(summary.streamARN()),
                        summary.streamCreationTimestamp().getEpochSecond()))
                .map(stream -> new StreamConfig(stream, start))
                .toList();
        return new MultiStreamTracker() {
            @Override
            public List<StreamConfig> streamConfigList() {
                return all;
            }

            @Override
            public FormerStreamsLeasesDeletionStrategy formerStreamsLeasesDeletionStrategy() {
                return new FormerStreamsLeasesDeletionStrategy.NoLeaseDeletionStrategy();
            }
        };
    }

    private static LeaseManagementConfig leases(ConfigsBuilder configs) {
        LeaseManagementConfig leases =
                new LeaseManagementConfig(
                        configs.tableName(),
                        configs.applicationName(),
                        configs.dynamoDBClient(),
                        configs.kinesisClient(),
                        configs.workerIdentifier()) {
                    // It has no setter, and by default a finished lease stays for five minutes.
                    @Override
                    public LeaseCleanupConfig leaseCleanupConfig() {
                        return LeaseCleanupConfig.builder()
                                .leaseCleanupIntervalMillis(500)
                                .completedLeaseCleanupIntervalMillis(400)
                                .garbageLeaseCleanupIntervalMillis(60_000)
                                .build();
                    }
                };
        leases.workerUtilizationAwareAssignmentConfig()
                .disableWorkerMetrics(true)
                .inMemoryWorkerMetricsCaptureFrequencyMillis(250)
                .workerMetricsReporterFreqInMillis(2000);
        return leases.failoverTimeMillis(4000)
                .leaseAssignmentIntervalMillis(1000L)
                .shardSyncIntervalMillis(1000)
                .dynamoDbLockBasedLeaderLeaseDurationInMillis(4000)
                .dynamoDbLockBasedLeaderHeartbeatPeriodInMillis(1000)
                .leaseTableDeletionProtectionEnabled(true)
                .leaseTablePitrEnabled(true)
                .tags(List.of(Tag.builder().key("team").value("tests").build()));
    }

    @Override
    public void processRecords(ProcessRecordsInput batch) {
        StringBuilder lines = new StringBuilder();
        for (KinesisClientRecord record : batch.records()) {
            String text = UTF_8.decode(record.data()).toString().strip();
            if (text.equals(POISON)) {
                throw new IllegalArgumentException(POISON);
            }
            lines.append(id).append(' ').append(text).append('\n');
        }
        // One write to a file that is open for appending, so that the workers' lines are in one order.
        try (OutputStream out = new FileOutputStream(journal.toFile(), true)) {
            out.write(lines.toString().getBytes(UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        checkpoint(batch.checkpointer());
    }

    @Override
    public void shardEnded(ShardEndedInput input) {
        checkpoint(input.checkpointer());
    }

    @Override
    public void shutdownRequested(ShutdownRequestedInput input) {
        checkpoint(input.checkpointer());
    }

    @Override
    public void initialize(InitializationInput input) {}

    @Override
    public void leaseLost(LeaseLostInput input) {}

    private static void checkpoint(RecordProcessorCheckpointer checkpointer) {
        try {
            checkpointer.checkpoint();
        } catch (KinesisClientLibException e) {
            System.out.println("No checkpoint: " + e);
        }
    }

    private static final class MetricsWitness implements ExecutionInterceptor {
        @Override
        public void afterExecution(Context.AfterExecution context, ExecutionAttributes attributes) {
            System.out.println(METRICS_TAKEN);
        }
    }
}
