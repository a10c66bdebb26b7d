package dev.millrace.examples.payments;

import java.util.UUID;
import software.amazon.awssdk.services.cloudwatch.CloudWatchAsyncClient;
import software.amazon.awssdk.services.dynamodb.DynamoDbAsyncClient;
import software.amazon.awssdk.services.kinesis.KinesisAsyncClient;
import software.amazon.kinesis.common.ConfigsBuilder;
import software.amazon.kinesis.common.InitialPositionInStream;
import software.amazon.kinesis.common.InitialPositionInStreamExtended;
import software.amazon.kinesis.coordinator.Scheduler;
import software.amazon.kinesis.leases.LeaseManagementConfig;
import software.amazon.kinesis.processor.ShardRecordProcessorFactory;
import software.amazon.kinesis.processor.SingleStreamTracker;

/** One KCL worker. Its leases and checkpoints are in a table that Millrace keeps. */
final class Consumer implements AutoCloseable {
    private final Scheduler scheduler;

    Consumer(Millrace millrace, String stream, ShardRecordProcessorFactory processors) {
        ConfigsBuilder configs = new ConfigsBuilder(
                new SingleStreamTracker(
                        stream,
                        InitialPositionInStreamExtended.newInitialPosition(InitialPositionInStream.TRIM_HORIZON)),
                "bookkeeping",
                millrace.client(KinesisAsyncClient.builder()),
                millrace.client(DynamoDbAsyncClient.builder()),
                millrace.client(CloudWatchAsyncClient.builder()),
                UUID.randomUUID().toString(),
                processors);

        // The short times only make for a quicker start.
        LeaseManagementConfig leases =
                configs.leaseManagementConfig().failoverTimeMillis(3000).shardSyncIntervalMillis(1000);
        // Otherwise the KCL asks EC2's metadata address what it is running on.
        leases.workerUtilizationAwareAssignmentConfig().disableWorkerMetrics(true);

        scheduler = new Scheduler(
                configs.checkpointConfig(),
                configs.coordinatorConfig(),
                leases,
                configs.lifecycleConfig(),
                configs.metricsConfig(),
                configs.processorConfig(),
                configs.retrievalConfig());
        new Thread(scheduler, "kcl").start();
    }

    @Override
    public void close() {
        scheduler.startGracefulShutdown().join();
    }
}
