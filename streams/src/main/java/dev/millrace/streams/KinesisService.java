package dev.millrace.streams;

import dev.millrace.streams.lifecycle.Trimming;
import dev.millrace.access.Access;
import dev.millrace.access.keys.Vault;
import dev.millrace.base.PeriodicWork;
import dev.millrace.streams.activity.StreamActivities;
import dev.millrace.streams.capacity.Advantage;
import dev.millrace.streams.capacity.Autoscaler;
import dev.millrace.streams.capacity.CapacityModes;
import dev.millrace.streams.capacity.Meters;
import dev.millrace.streams.capacity.Resharding;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.ShardEpochs;
import dev.millrace.streams.catalog.Transitions;
import dev.millrace.streams.dependents.Dependents;
import dev.millrace.streams.fanout.ConsumerRegistry;
import dev.millrace.streams.fanout.Subscriptions;
import dev.millrace.streams.faults.Faults;
import dev.millrace.streams.faults.KinesisFaults;
import dev.millrace.streams.labels.KinesisLabels;
import dev.millrace.streams.labels.ResourcePolicies;
import dev.millrace.streams.labels.Tags;
import dev.millrace.streams.lifecycle.Lifecycle;
import dev.millrace.streams.lifecycle.RetentionPeriods;
import dev.millrace.streams.lifecycle.SettingUpdates;
import dev.millrace.streams.lifecycle.StreamEncryption;
import dev.millrace.streams.limits.CallRates;
import dev.millrace.streams.limits.Limits;
import dev.millrace.streams.limits.Quotas;
import dev.millrace.streams.limits.Throttles;
import dev.millrace.streams.listing.Descriptions;
import dev.millrace.streams.listing.ShardListing;
import dev.millrace.streams.naming.Account;
import dev.millrace.streams.naming.ConsumerArn;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.naming.Tokens;
import dev.millrace.streams.reading.Polling;
import dev.millrace.streams.reading.ShardReader;
import dev.millrace.streams.writing.Appender;
import dev.millrace.streams.writing.Puts;
import dev.millrace.wire.Caller;
import dev.millrace.wire.codec.Members;
import dev.millrace.wire.model.Constraints;
import dev.millrace.wire.model.Shapes;
import dev.millrace.wire.rpc.Interceptor;
import dev.millrace.wire.rpc.Operation;
import dev.millrace.wire.rpc.Service;
import io.netty.buffer.ByteBuf;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import software.amazon.awssdk.services.kinesis.model.AddTagsToStreamRequest;
import software.amazon.awssdk.services.kinesis.model.CreateStreamRequest;
import software.amazon.awssdk.services.kinesis.model.DecreaseStreamRetentionPeriodRequest;
import software.amazon.awssdk.services.kinesis.model.DeleteResourcePolicyRequest;
import software.amazon.awssdk.services.kinesis.model.DeleteStreamRequest;
import software.amazon.awssdk.services.kinesis.model.DeregisterStreamConsumerRequest;
import software.amazon.awssdk.services.kinesis.model.DescribeAccountSettingsRequest;
import software.amazon.awssdk.services.kinesis.model.DescribeLimitsRequest;
import software.amazon.awssdk.services.kinesis.model.DescribeStreamConsumerRequest;
import software.amazon.awssdk.services.kinesis.model.DescribeStreamRequest;
import software.amazon.awssdk.services.kinesis.model.DescribeStreamSummaryRequest;
import software.amazon.awssdk.services.kinesis.model.DisableEnhancedMonitoringRequest;
import software.amazon.awssdk.services.kinesis.model.EnableEnhancedMonitoringRequest;
import software.amazon.awssdk.services.kinesis.model.GetResourcePolicyRequest;
import software.amazon.awssdk.services.kinesis.model.GetShardIteratorRequest;
import software.amazon.awssdk.services.kinesis.model.IncreaseStreamRetentionPeriodRequest;
import software.amazon.awssdk.services.kinesis.model.ListShardsRequest;
import software.amazon.awssdk.services.kinesis.model.ListStreamConsumersRequest;
import software.amazon.awssdk.services.kinesis.model.ListStreamsRequest;
import software.amazon.awssdk.services.kinesis.model.ListTagsForResourceRequest;
import software.amazon.awssdk.services.kinesis.model.ListTagsForStreamRequest;
import software.amazon.awssdk.services.kinesis.model.MergeShardsRequest;
import software.amazon.awssdk.services.kinesis.model.PutResourcePolicyRequest;
import software.amazon.awssdk.services.kinesis.model.RegisterStreamConsumerRequest;
import software.amazon.awssdk.services.kinesis.model.RemoveTagsFromStreamRequest;
import software.amazon.awssdk.services.kinesis.model.SplitShardRequest;
import software.amazon.awssdk.services.kinesis.model.StartStreamEncryptionRequest;
import software.amazon.awssdk.services.kinesis.model.StopStreamEncryptionRequest;
import software.amazon.awssdk.services.kinesis.model.TagResourceRequest;
import software.amazon.awssdk.services.kinesis.model.UntagResourceRequest;
import software.amazon.awssdk.services.kinesis.model.UpdateAccountSettingsRequest;
import software.amazon.awssdk.services.kinesis.model.UpdateMaxRecordSizeRequest;
import software.amazon.awssdk.services.kinesis.model.UpdateShardCountRequest;
import software.amazon.awssdk.services.kinesis.model.UpdateStreamModeRequest;
import software.amazon.awssdk.services.kinesis.model.UpdateStreamRecordDistributionStrategyRequest;
import software.amazon.awssdk.services.kinesis.model.UpdateStreamWarmThroughputRequest;

/** Kinesis Data Streams: its parts, wired together, and the route to each operation. */
public final class KinesisService {
    /** Operations of the API that this server knows and refuses. */
    private static final List<String> UNSUPPORTED = List.of(
            "CreateQueue",
            "DeleteQueue",
            "DescribeQueue",
            "ListQueues",
            "UpdateQueue",
            "ReceiveQueueRecords",
            "AcknowledgeQueueRecords",
            "UpdateQueueRecordsVisibility",
            "ReceiveDeadLetterQueueRecords",
            "AcknowledgeDeadLetterQueueRecords",
            "UpdateDeadLetterQueueRecordsVisibility",
            "RestoreDeadLetterQueueRecords");

    private final Vault store;
    private final Access access;
    private final Dependents dependents;
    private final InstantSource clock;
    private final Limits limits;
    private final Constraints constraints = KinesisModel.CONSTRAINTS;

    private final Faults faults = new Faults();
    private final List<PeriodicWork.Job> jobs = new ArrayList<>();

    private final Catalog catalog;
    private final Failures failures;
    private final Tokens tokens;
    private final ShardEpochs epochs;
    private final Transitions transitions;
    private final Throttles throttles;
    private final Meters meters;
    private final StreamActivities activities;
    private final Puts puts;
    private final Lifecycle lifecycle;
    private final Advantage advantage;
    private final Tags tags;
    private final ResourcePolicies policies;
    private final Service api;

    /** Both executors may be blocked: the first by the control plane, the second by reads. */
    public KinesisService(
            Vault store,
            Access access,
            KinesisSettings settings,
            int kilobyte,
            Dependents dependents,
            Executor controlThreads,
            Executor readThreads) {
        this.store = store;
        this.access = access;
        this.dependents = dependents;
        clock = store.clock();
        limits = settings.limits();
        catalog = new Catalog(store.state(), store.cluster());
        failures = new Failures(catalog);
        tokens = new Tokens(store.state(), clock);
        epochs = new ShardEpochs(store.state());
        transitions = new Transitions(catalog, epochs, store, settings.transitionTime());
        throttles = new Throttles(catalog, limits, store);
        meters = new Meters(catalog, store);
        activities = new StreamActivities(catalog, store, kilobyte, controlThreads);
        Appender appender = new Appender(catalog, store, throttles, meters);
        puts = new Puts(catalog, appender, throttles, faults, activities, access, store);
        Autoscaler autoscaler = new Autoscaler(catalog, transitions, meters, limits, store, settings.scalingDelay());
        advantage = new Advantage(store.state(), clock);
        tags = new Tags(catalog, dependents, store.state());
        policies = new ResourcePolicies(catalog, store);
        access.consult("kinesis", new KinesisLabels(catalog, dependents, policies, tags));

        CallRates callRates = CallRates.ofKinesis(clock);
        Interceptor faulty = faults.interceptorFor(new KinesisFaults());
        List<Interceptor> interceptors =
                limits.controlPlaneRates() ? List.of(activities, faulty, callRates) : List.of(activities, faulty);
        api = new Service(
                new Service.Definition("Kinesis_20131202", "kinesis", constraints, interceptors, failures),
                controlThreads);

        // After a jump of the clock, jobs run in this order.
        jobs.add(new PeriodicWork.Job(Duration.ofMillis(250), transitions::advanceAll));
        jobs.add(new PeriodicWork.Job(Duration.ofSeconds(1), autoscaler::scaleAll));
        tidy(throttles::sweep, meters::sweep, callRates::sweep, appender::sweep, activities::sweep);

        lifecycle = routeCapacity();
        routeSettings();
        routeListings();
        routeLabels();
        routeConsumers();
        routeRecords(readThreads);
        UNSUPPORTED.forEach(api::refuse);
    }

    public Service operations() {
        return api;
    }

    public Catalog catalog() {
        return catalog;
    }

    public Throttles throttles() {
        return throttles;
    }

    public StreamActivities activities() {
        return activities;
    }

    /** See {@link Puts#putRecordFor}. */
    public CompletionStage<Members> putRecordFor(Caller caller, ByteBuf body, Executor eventLoop) {
        return puts.putRecordFor(caller, body, constraints, eventLoop);
    }

    /** As {@link Service#call}, by way of {@link Lifecycle#createAtOnce}. */
    public void createAtOnce(Caller caller, CreateStreamRequest request, int retentionHours) {
        try {
            CreateStreamRequest checked =
                    Shapes.fromJson(Shapes.toJson(request), CreateStreamRequest::builder, constraints);
            lifecycle.createAtOnce(StreamArn.of(caller, checked), checked, retentionHours);
        } catch (RuntimeException e) {
            throw failures.apply(e);
        }
    }

    public Tokens tokens() {
        return tokens;
    }

    public Faults faults() {
        return faults;
    }

    public List<PeriodicWork.Job> housekeeping() {
        return List.copyOf(jobs);
    }

    /** Returns what a node of a cluster must also do, on a thread that nothing else holds up. */
    public List<PeriodicWork.Job> sharing() {
        return List.of(
                new PeriodicWork.Job(Duration.ofMillis(100), throttles::share),
                new PeriodicWork.Job(Duration.ofMillis(500), meters::share));
    }

    private Lifecycle routeCapacity() {
        Quotas quotas = new Quotas(catalog, dependents, epochs, limits, clock);
        CapacityModes modes = new CapacityModes(transitions, dependents, advantage, quotas, limits, clock);
        Lifecycle lifecycle = new Lifecycle(catalog, dependents, epochs, transitions, quotas, modes, tags, clock);
        Resharding resharding = new Resharding(transitions, quotas, limits, clock);
        api.command("CreateStream", CreateStreamRequest::builder, StreamArn::of, lifecycle::create)
                .needs(Operation.Needs.andToTag("kinesis:AddTagsToStream"));
        api.command("DeleteStream", DeleteStreamRequest::builder, StreamArn::of, lifecycle::delete);
        api.command("SplitShard", SplitShardRequest::builder, StreamArn::of, resharding::split);
        api.command("MergeShards", MergeShardsRequest::builder, StreamArn::of, resharding::merge);
        api.query("UpdateShardCount", UpdateShardCountRequest::builder, StreamArn::of, resharding::updateCount);
        api.command("UpdateStreamMode", UpdateStreamModeRequest::builder, StreamArn::of, modes::updateMode);
        api.query(
                "UpdateStreamWarmThroughput",
                UpdateStreamWarmThroughputRequest::builder,
                StreamArn::of,
                modes::updateWarm);
        api.query("DescribeLimits", DescribeLimitsRequest::builder, Account::of, quotas::describe);
        api.query("DescribeAccountSettings", DescribeAccountSettingsRequest::builder, Account::of, advantage::describe);
        api.query("UpdateAccountSettings", UpdateAccountSettingsRequest::builder, Account::of, advantage::update);
        return lifecycle;
    }

    private void routeSettings() {
        Trimming trimming = new Trimming(catalog, dependents, store);
RetentionPeriods retention = new RetentionPeriods(transitions, trimming, clock);
        SettingUpdates updates = new SettingUpdates(catalog, transitions);
        StreamEncryption encryption = new StreamEncryption(catalog, dependents, transitions, policies, limits, store);
        api.command(
                "IncreaseStreamRetentionPeriod",
                IncreaseStreamRetentionPeriodRequest::builder,
                StreamArn::of,
                retention::increase);
        api.command(
                "DecreaseStreamRetentionPeriod",
                DecreaseStreamRetentionPeriodRequest::builder,
                StreamArn::of,
                retention::decrease);
        api.command(
                "UpdateMaxRecordSize",
                UpdateMaxRecordSizeRequest::builder,
                StreamArn::of,
                updates::updateMaxRecordSize);
        api.command(
                "UpdateStreamRecordDistributionStrategy",
                UpdateStreamRecordDistributionStrategyRequest::builder,
                StreamArn::of,
                updates::updateDistribution);
        api.query(
                "EnableEnhancedMonitoring",
                EnableEnhancedMonitoringRequest::builder,
                StreamArn::of,
                updates::enableMonitoring);
        api.query(
                "DisableEnhancedMonitoring",
                DisableEnhancedMonitoringRequest::builder,
                StreamArn::of,
                updates::disableMonitoring);
        api.command("StartStreamEncryption", StartStreamEncryptionRequest::builder, StreamArn::of, encryption::start);
        api.command("StopStreamEncryption", StopStreamEncryptionRequest::builder, StreamArn::of, encryption::stop);
        tidy(trimming::trimAll);
    }

    private void routeListings() {
        Descriptions descriptions = new Descriptions(catalog, dependents, tokens, advantage, clock);
        ShardListing shards = new ShardListing(catalog, tokens, clock);
        api.query("DescribeStream", DescribeStreamRequest::builder, StreamArn::of, descriptions::describe);
        api.query(
                "DescribeStreamSummary", DescribeStreamSummaryRequest::builder, StreamArn::of, descriptions::summarize);
        api.query("ListStreams", ListStreamsRequest::builder, Account::of, descriptions::list);
        api.query("ListShards", ListShardsRequest::builder, shards::locate, shards::list);
    }

    private void routeLabels() {

        api.command("AddTagsToStream", AddTagsToStreamRequest::builder, StreamArn::of, tags::addToStream);
        api.command(
                "RemoveTagsFromStream", RemoveTagsFromStreamRequest::builder, StreamArn::of, tags::removeFromStream);
        api.query("ListTagsForStream", ListTagsForStreamRequest::builder, StreamArn::of, tags::listForStream);
        api.command("TagResource", TagResourceRequest::builder, tags::locate, tags::tag);
        api.command("UntagResource", UntagResourceRequest::builder, tags::locate, tags::untag);
        api.query("ListTagsForResource", ListTagsForResourceRequest::builder, tags::locate, tags::listForResource);
        api.command("PutResourcePolicy", PutResourcePolicyRequest::builder, ConsumerArn::orStream, policies::put);
        api.query("GetResourcePolicy", GetResourcePolicyRequest::builder, ConsumerArn::orStream, policies::get);
        api.command(
                "DeleteResourcePolicy", DeleteResourcePolicyRequest::builder, ConsumerArn::orStream, policies::delete);
    }

    private void routeConsumers() {
        ConsumerRegistry consumers = new ConsumerRegistry(catalog, transitions, advantage, tags, tokens, limits, clock);
        api.query("RegisterStreamConsumer", RegisterStreamConsumerRequest::builder, StreamArn::of, consumers::register)
                .needs(Operation.Needs.andToTag("kinesis:TagResource"));
        api.command(
                "DeregisterStreamConsumer",
                DeregisterStreamConsumerRequest::builder,
                ConsumerArn::of,
                consumers::deregister);
        api.query(
                "DescribeStreamConsumer", DescribeStreamConsumerRequest::builder, ConsumerArn::of, consumers::describe);
        api.query("ListStreamConsumers", ListStreamConsumersRequest::builder, StreamArn::of, consumers::list);
    }

    private void routeRecords(Executor readThreads) {
        ShardReader reader = new ShardReader(catalog, store, access);
        Polling polling = new Polling(reader, tokens, throttles, activities, clock, readThreads);
        Subscriptions subscriptions =
                new Subscriptions(catalog, reader, throttles, activities, limits, store, readThreads, failures);
        api.add(puts.putRecord(constraints));
        api.add(puts.putRecords(constraints));
        api.query("GetShardIterator", GetShardIteratorRequest::builder, StreamArn::of, polling::getShardIterator);
        api.add(polling.getRecords(constraints));
        api.add(subscriptions.subscribeToShard(constraints));
        tidy(subscriptions::sweep);
    }

    private void tidy(Runnable... chores) {
        for (Runnable chore : chores) {
            jobs.add(new PeriodicWork.Job(Duration.ofSeconds(30), chore));
        }
    }
}
