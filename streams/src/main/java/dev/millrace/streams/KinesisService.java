package dev.millrace.streams;

import dev.millrace.base.PeriodicWork;
import dev.millrace.store.Logs;
import dev.millrace.store.Store;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.ShardEpochs;
import dev.millrace.streams.lifecycle.Lifecycle;
import dev.millrace.streams.lifecycle.RetentionPeriods;
import dev.millrace.streams.lifecycle.Transitions;
import dev.millrace.streams.listing.Descriptions;
import dev.millrace.streams.listing.ShardListing;
import dev.millrace.streams.naming.Account;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.naming.Tokens;
import dev.millrace.streams.reading.Polling;
import dev.millrace.streams.reading.ShardReader;
import dev.millrace.streams.writing.Puts;
import dev.millrace.wire.model.Constraints;
import dev.millrace.wire.rpc.Service;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.Executor;
import software.amazon.awssdk.services.kinesis.model.CreateStreamRequest;
import software.amazon.awssdk.services.kinesis.model.DecreaseStreamRetentionPeriodRequest;
import software.amazon.awssdk.services.kinesis.model.DeleteStreamRequest;
import software.amazon.awssdk.services.kinesis.model.DescribeStreamRequest;
import software.amazon.awssdk.services.kinesis.model.DescribeStreamSummaryRequest;
import software.amazon.awssdk.services.kinesis.model.GetShardIteratorRequest;
import software.amazon.awssdk.services.kinesis.model.IncreaseStreamRetentionPeriodRequest;
import software.amazon.awssdk.services.kinesis.model.ListShardsRequest;
import software.amazon.awssdk.services.kinesis.model.ListStreamsRequest;

/** Kinesis Data Streams: its parts, wired together, and the route to each operation. */
public final class KinesisService {
    private final Service service;
    private final List<PeriodicWork.Job> jobs;

    /** Both executors may be blocked: the first by the control plane, the second by reads. */
    public KinesisService(Store store, Executor controlThreads, Executor readThreads) {
        InstantSource clock = store.clock();
        Logs logs = store.logs();
        Constraints constraints = Constraints.load(KinesisService.class, "constraints.tsv");
        Catalog catalog = new Catalog(store.state());
        Tokens tokens = new Tokens(store.state(), clock);
        Transitions transitions = new Transitions(catalog, logs);
        Lifecycle lifecycle = new Lifecycle(catalog, new ShardEpochs(store.state()), transitions, clock);
        RetentionPeriods retention = new RetentionPeriods(catalog, logs, clock);
        Descriptions descriptions = new Descriptions(catalog, tokens);
        ShardListing shards = new ShardListing(catalog, tokens, clock);
        Puts puts = new Puts(catalog, logs, constraints);
        Polling polling = new Polling(new ShardReader(catalog, logs, clock), tokens, clock, readThreads);

        service = new Service(
                new Service.Definition("Kinesis_20131202", "kinesis", constraints, new StoreErrors()), controlThreads);
        service.command("CreateStream", CreateStreamRequest::builder, StreamArn::of, lifecycle::create);
        service.command("DeleteStream", DeleteStreamRequest::builder, StreamArn::of, lifecycle::delete);
        service.command(
                "IncreaseStreamRetentionPeriod",
                IncreaseStreamRetentionPeriodRequest::builder,
                StreamArn::of,
                retention::increase);
        service.command(
                "DecreaseStreamRetentionPeriod",
                DecreaseStreamRetentionPeriodRequest::builder,
                StreamArn::of,
                retention::decrease);
        service.query("DescribeStream", DescribeStreamRequest::builder, StreamArn::of, descriptions::describe);
        service.query(
                "DescribeStreamSummary", DescribeStreamSummaryRequest::builder, StreamArn::of, descriptions::summarize);
        service.query("ListStreams", ListStreamsRequest::builder, Account::of, descriptions::list);
        service.query("ListShards", ListShardsRequest::builder, shards::locate, shards::list);
        service.query("GetShardIterator", GetShardIteratorRequest::builder, StreamArn::of, polling::getShardIterator);
        service.add(polling.getRecords(constraints));
        service.add(puts.putRecord());
        service.add(puts.putRecords());

        jobs = List.of(
                new PeriodicWork.Job(Duration.ofSeconds(1), transitions::advanceAll),
                new PeriodicWork.Job(Duration.ofSeconds(30), retention::trimAll));
    }

    public Service operations() {
        return service;
    }

    public List<PeriodicWork.Job> housekeeping() {
        return jobs;
    }
}
