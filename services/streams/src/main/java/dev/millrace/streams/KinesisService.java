package dev.millrace.streams;

import static dev.millrace.streams.KinesisModel.CONSTRAINTS;

import dev.millrace.access.Access;
import dev.millrace.access.keys.EncryptingStore;
import dev.millrace.base.PeriodicWork;
import dev.millrace.streams.activity.StreamActivities;
import dev.millrace.streams.attributes.KinesisAttributes;
import dev.millrace.streams.attributes.ResourcePolicies;
import dev.millrace.streams.attributes.Tags;
import dev.millrace.streams.capacity.Advantage;
import dev.millrace.streams.capacity.Autoscaler;
import dev.millrace.streams.capacity.CapacityModes;
import dev.millrace.streams.capacity.Meters;
import dev.millrace.streams.capacity.Resharding;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.ShardEpochs;
import dev.millrace.streams.catalog.Transitions;
import dev.millrace.streams.dependents.Dependents;
import dev.millrace.streams.dependents.RetentionHolds;
import dev.millrace.streams.fanout.ConsumerRegistry;
import dev.millrace.streams.fanout.Subscriptions;
import dev.millrace.streams.faults.Faults;
import dev.millrace.streams.faults.KinesisFaults;
import dev.millrace.streams.lifecycle.Lifecycle;
import dev.millrace.streams.lifecycle.RetentionPeriods;
import dev.millrace.streams.lifecycle.SettingUpdates;
import dev.millrace.streams.lifecycle.StreamEncryption;
import dev.millrace.streams.lifecycle.Trimming;
import dev.millrace.streams.limits.CallRates;
import dev.millrace.streams.limits.Limits;
import dev.millrace.streams.limits.Quotas;
import dev.millrace.streams.limits.Throttles;
import dev.millrace.streams.listing.Descriptions;
import dev.millrace.streams.listing.ShardListing;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.naming.Tokens;
import dev.millrace.streams.reading.Polling;
import dev.millrace.streams.reading.ShardReader;
import dev.millrace.streams.writing.Appender;
import dev.millrace.streams.writing.Puts;
import dev.millrace.wire.Caller;
import dev.millrace.wire.codec.Members;
import dev.millrace.wire.model.Shapes;
import dev.millrace.wire.rpc.Interceptor;
import dev.millrace.wire.rpc.Service;
import io.netty.buffer.ByteBuf;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import software.amazon.awssdk.services.kinesis.model.CreateStreamRequest;

/** Kinesis Data Streams: its parts, wired together and handed to {@link KinesisRoutes}. */
public final class KinesisService {
    private final Faults faults = new Faults();
    private final Catalog catalog;
    private final Failures failures;
    private final Tokens tokens;
    private final Throttles throttles;
    private final Meters meters;
    private final StreamActivities activities;
    private final Puts puts;
    private final Lifecycle lifecycle;
    private final Transitions transitions;
    private final Service api;
    private final List<PeriodicWork.Job> housekeeping;

    /** Tasks may block on both executors. The first runs the control plane, and the second runs reads. */
    public KinesisService(
            EncryptingStore store,
            Access access,
            KinesisSettings settings,
            int kilobyte,
            Dependents dependents,
            RetentionHolds holds,
            Executor controlThreads,
            Executor readThreads) {
        InstantSource clock = store.clock();
        Limits limits = settings.limits();
        catalog = new Catalog(store.state(), store.cluster());
        failures = new Failures(catalog);
        tokens = new Tokens(store.state(), clock);
        throttles = new Throttles(catalog, limits, store);
        meters = new Meters(catalog, store);
        activities = new StreamActivities(catalog, store, kilobyte, controlThreads);

        CallRates callRates = CallRates.ofKinesis(clock);
        Interceptor faulty = faults.interceptorFor(new KinesisFaults());
        List<Interceptor> interceptors =
                limits.controlPlaneRates() ? List.of(activities, faulty, callRates) : List.of(activities, faulty);
        api = new Service(
                new Service.Definition("Kinesis_20131202", "kinesis", CONSTRAINTS, interceptors, failures),
                controlThreads);
        KinesisRoutes routes = new KinesisRoutes(api);

        Appender appender = new Appender(catalog, store, throttles, meters);
        puts = new Puts(catalog, appender, throttles, faults, activities, access, store);
        ShardReader reader = new ShardReader(catalog, store, access);
        Subscriptions subscriptions =
                new Subscriptions(catalog, reader, throttles, activities, limits, store, readThreads, failures);
        routes.records(puts, new Polling(reader, tokens, throttles, activities, clock, readThreads), subscriptions);

        Tags tags = new Tags(catalog, dependents, store.state());
        ResourcePolicies policies = new ResourcePolicies(catalog, store);
        access.registerAttributes("kinesis", new KinesisAttributes(catalog, dependents, policies, tags));
        routes.tagsAndPolicies(tags, policies);

        ShardEpochs epochs = new ShardEpochs(store.state());
        Quotas quotas = new Quotas(catalog, dependents, epochs, limits, clock);
        Advantage advantage = new Advantage(store.state(), clock);
        routes.account(quotas, advantage);

        transitions = new Transitions(catalog, epochs, store, settings.transitionTime(), holds::holdsAny);
        CapacityModes modes = new CapacityModes(transitions, dependents, advantage, quotas, limits, clock);
        lifecycle = new Lifecycle(catalog, dependents, holds, epochs, transitions, quotas, modes, tags, clock);
        Trimming trimming = new Trimming(catalog, holds, store);
        routes.streams(
                lifecycle,
                new Descriptions(catalog, dependents, tokens, advantage, clock),
                new ShardListing(catalog, tokens, clock));
        routes.capacity(new Resharding(transitions, quotas, limits, clock), modes);
        routes.settings(
                new RetentionPeriods(transitions, trimming, clock),
                new SettingUpdates(catalog, transitions),
                new StreamEncryption(catalog, dependents, transitions, policies, limits, store));
        routes.consumers(new ConsumerRegistry(catalog, transitions, advantage, tags, tokens, limits, clock));

        // After a jump of the clock, jobs run in this order.
        Autoscaler autoscaler = new Autoscaler(catalog, transitions, meters, limits, store, settings.scalingDelay());
        List<PeriodicWork.Job> jobs = new ArrayList<>();
        jobs.add(new PeriodicWork.Job(Duration.ofMillis(250), transitions::advanceAll));
        jobs.add(new PeriodicWork.Job(Duration.ofSeconds(1), autoscaler::scaleAll));
        Stream.<Runnable>of(
                        throttles::sweep,
                        meters::sweep,
                        callRates::sweep,
                        appender::sweep,
                        activities::sweep,
                        trimming::trimAll,
                        subscriptions::sweep)
                .forEach(task -> jobs.add(new PeriodicWork.Job(Duration.ofSeconds(30), task)));
        housekeeping = List.copyOf(jobs);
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
        return puts.putRecordFor(caller, body, CONSTRAINTS, eventLoop);
    }

    /** As {@link Service#call}, by way of {@link Lifecycle#createAtOnce}. */
    public void createAtOnce(Caller caller, CreateStreamRequest request, int retentionHours) {
        try {
            CreateStreamRequest checked =
                    Shapes.fromJson(Shapes.toJson(request), CreateStreamRequest::builder, CONSTRAINTS);
            lifecycle.createAtOnce(StreamArn.of(caller, checked), checked, retentionHours);
        } catch (RuntimeException e) {
            throw failures.apply(e);
        }
    }

    /** Makes a stream that is CREATING or UPDATING ACTIVE, however long transitions take. */
    public void finishTransition(Caller caller, String streamName) {
        transitions.finishNow(new StreamArn(caller.scope(), streamName));
    }

    public Tokens tokens() {
        return tokens;
    }

    public Faults faults() {
        return faults;
    }

    public List<PeriodicWork.Job> housekeeping() {
        return housekeeping;
    }

    /**
     * Returns the jobs that share this node's traffic with the other nodes. They need a thread that no other job holds
     * up.
     */
    public List<PeriodicWork.Job> sharing() {
        return List.of(
                new PeriodicWork.Job(Duration.ofMillis(100), throttles::share),
                new PeriodicWork.Job(Duration.ofMillis(500), meters::share));
    }
}
